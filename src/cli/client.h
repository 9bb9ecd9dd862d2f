/* Requests to the daemon, over libcurl. */
#pragma once

#include <jansson.h>

#include "base/clock.h"
#include "base/error.h"
#include "config/token.h"

#define CLIENT_TIMEOUT (20 * SECOND)

enum {
	MAX_TOKENS = 2
};

struct client {
	char url[1024];
	const char *ca_file;             /* or NULL for the system's authorities */
	uint64_t timeout_usec;           /* for one request */
	struct token tokens[MAX_TOKENS]; /* tried in turn, until the daemon takes one */
	size_t token_count;
	size_t token_in_use;
	struct error token_trouble; /* why no token, or not the right one, may have been found */
};

/*
 * Both ask for the JSON object at a path. They give -EAGAIN if the daemon is away or cannot answer just now, -EINVAL if
 * it finds the request wrong, and -EIO for any other refusal. `body` may be NULL.
 */
int client_get(struct client *client, const char *path, json_t **answer, struct error *error);
int client_post(struct client *client, const char *path, const json_t *body, json_t **answer, struct error *error);

struct client_answer {
	json_t *body;       /* the caller's to free; NULL if there is an error instead */
	struct error error; /* it does not name the daemon */
};

/* Asks all the daemons side by side, and fills in an answer for each. */
void client_get_all(struct client *clients, size_t count, const char *path, struct client_answer *answers);
