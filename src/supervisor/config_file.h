#pragma once

#include <jansson.h>

#include "base/error.h"
#include "model/plan.h"

/* Reads the file and then its drop-ins, PATH.d/NAME.conf in the order of their names. `catalog` may be NULL. */
int config_file_apply(struct settings *settings, const json_t *catalog, const char *path, bool must_exist,
		      struct error *error);
