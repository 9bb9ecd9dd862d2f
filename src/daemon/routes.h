/* The table of HTTP routes. */
#pragma once

#include "daemon/access.h"

struct call;
struct daemon;

struct route {
	const char *method;
	const char *path; /* {id} stands for a run's id, and {file} for the rest of the path */
	unsigned int (*answer)(const struct call *call);
	enum right needs;
};

/* Ends with a NULL path. openapi.json describes each. */
extern const struct route routes[];

/* It never waits for a driver. */
struct http_service routes_service(struct daemon *daemon);
