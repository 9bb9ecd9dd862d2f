/* The daemons that --url and --hosts name. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "base/error.h"

struct host_list {
	json_t *names; /* an object: each daemon's URL, with a short name for it, in the order given */
	bool uses_tls; /* for a host that is given with no scheme */
};

/* A URL, or HOST[:PORT]. A daemon that is there already is not added again. */
int host_list_add(struct host_list *list, const char *text, struct error *error);
/* Hosts on lines of their own or between commas, with comments after #. */
int host_list_read(struct host_list *list, const char *path, struct error *error);
