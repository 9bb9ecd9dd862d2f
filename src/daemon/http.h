/*
 * libmicrohttpd on our event loop, which also watches the workers. So that no client can keep that loop busy, costly
 * and pipelined requests wait in a queue, which gets half of the time at most.
 */
#pragma once

#include <microhttpd.h>
#include <stdio.h>

#include "daemon/tls.h"
#include "supervisor/loop.h"

struct http;

struct request {
	struct MHD_Connection *connection;
	const char *method;
	const char *path;
	const char *content; /* the request's body */
	size_t content_length;
	bool content_is_too_large; /* and was not kept */
	bool is_retry;             /* the handler has put it off before */
	bool can_wait;

	FILE *body;              /* of the answer */
	const char *media_type;  /* of the body, or NULL for JSON */
	const char *policy;      /* its Content-Security-Policy, if it is a page */
	struct error problem;    /* for a status of 400 and up, the answer instead */
	const char *header_name; /* one more header for the answer, or NULL */
	char header_value[64];
};

enum {
	HTTP_LATER = 0
};

/* Returns the HTTP status; or, if the request can wait, HTTP_LATER to be called again shortly. */
typedef unsigned int http_handler(void *owner, struct request *request);

struct http_service {
	http_handler *answer;
	bool (*is_urgent)(struct request *request); /* and so skips the queue, unless it is pipelined */
	void *owner;
};

/* Takes the address, so that a busy port is known at once. Connections are refused until http_serve(). */
int http_open(sd_event *loop, const union socket_address *address, struct http_service service, struct http **result,
	      struct error *error);
/* `tls` must outlast the server. */
int http_serve(struct http *http, const struct tls *tls, struct error *error);
/* Requests that were put off are handled one last time. */
void http_close(struct http *http);

const union socket_address *http_address(const struct http *http);
/* NULL if the request has none of that name. */
const char *http_header(const struct request *request, const char *name);
