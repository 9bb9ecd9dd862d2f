/* Who may do what. */
#pragma once

#include "config/token.h"
#include "daemon/http.h"

enum right {
	RIGHT_TO_PROBE, /* to see that the daemon is well, and to load the dashboard's files */
	RIGHT_TO_READ,
	RIGHT_TO_CONTROL,
};

struct access {
	struct token token;
	struct token read_token;
	bool on_loopback;
};

/* Reads the tokens, after making those that do not exist yet. */
int access_open(struct access *access, const struct settings *settings, const char *state_dir, struct error *error);
/* What the request's token allows. Returns MHD_HTTP_OK, or the refusal of a token that is missing or wrong. */
unsigned int access_identify(const struct access *access, struct request *request, enum right *held);
/* MHD_HTTP_OK, or the status of the refusal. */
unsigned int access_check(const struct access *access, struct request *request, enum right needed);
