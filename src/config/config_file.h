/* Reading the configuration file. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "config/plan.h"

/* Reads the file and then its drop-ins, PATH.d/NAME.conf in the order of their names. `catalog` may be NULL. */
int config_file_apply(struct settings *settings, const json_t *catalog, const char *path, bool must_exist,
		      struct error *error);
/* For a client, which a mistake under [run] must not keep from finding the daemon. */
int config_file_apply_daemon_part(struct settings *settings, const char *path, bool must_exist, struct error *error);
