/* Requests to the daemon, over libcurl. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "config/token.h"

enum {
	MAX_TOKENS = 2
};

struct client {
	char url[1024];
	const char *ca_file;             /* or NULL for the system's authorities */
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
