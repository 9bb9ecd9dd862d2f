#pragma once

#include <jansson.h>

#include "base/error.h"

/* Asks the daemon at `base_url` for the JSON object at `path`. */
int client_get(const char *base_url, const char *path, json_t **answer, struct error *error);
