/* The file of acceptance limits: a section for each model. docs/fleets.md describes it. */
#pragma once

#include <jansson.h>

#include "base/error.h"

/* Gives a new reference, as model/limits.h describes it; NULL for an empty path. */
int limits_file_read(const char *path, json_t **limits, struct error *error);
