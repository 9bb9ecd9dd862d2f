/* A bearer token and its file. No message here holds a token. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

enum {
	MAX_TOKEN = 256
};

struct token {
	char text[MAX_TOKEN + 1]; /* zeros to the end */
};

/* -ENOENT if there is no such file. */
int token_read(const char *path, struct token *token, struct error *error);
/* If there is no such file, first makes one with a random token that only its owner and group can read. */
int token_read_or_make(const char *path, struct token *token, struct error *error);
/* Compares in constant time, so that timing reveals nothing of the token. */
bool token_matches(const struct token *token, const char *offered);
