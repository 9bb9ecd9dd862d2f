/* A saved run, from a file or from the daemon. Each is checked, and -EINVAL means that the user named a wrong one. */
#pragma once

#include "cli/remote.h"

#define SOURCE_HELP "A file that --json saved, or the id of one of the daemon's runs"

/* From a file. Refuses the result of 'svmsoak check'. */
int run_source_read_soak(const char *path, json_t **run, struct error *error);
/* A whole number is a run's id, and that run comes with all of its records. Anything else names a file. */
int run_source_load(struct remote *remote, const char *source, json_t **run, struct error *error);
