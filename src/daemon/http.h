/* libmicrohttpd on our event loop. */
#pragma once

#include <microhttpd.h>
#include <stdio.h>

#include "model/plan.h"
#include "supervisor/loop.h"

struct http;

struct request {
	struct MHD_Connection *connection;
	const char *path;
	FILE *body;           /* of the answer, which is JSON */
	struct error problem; /* for a status of 400 and up, the answer instead */
};

/* Returns the HTTP status. Only GET and HEAD from a client that named a loopback host get this far. */
typedef unsigned int http_handler(void *owner, struct request *request);

/* Takes the address, so that a busy port is known at once. Connections are refused until http_serve(). */
int http_open(sd_event *loop, const union socket_address *address, http_handler *handler, void *owner,
	      struct http **result, struct error *error);
int http_serve(struct http *http, struct error *error);
void http_close(struct http *http);

const union socket_address *http_address(const struct http *http);
