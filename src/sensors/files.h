/* The kernel's small text files. With an empty `name`, `folder` is the whole path. */
#pragma once

#include <glob.h>
#include <stdio.h>

#include "base/maybe.h"

FILE *open_in(const char *folder, const char *name);
/* The number after `key` at the start of a line; with an empty key, the file's first. A negative one is unknown. */
struct maybe read_number(const char *folder, const char *name, const char *key);
/* The first line, cleaned and trimmed; empty if it cannot be read. */
void read_text(const char *folder, const char *name, char *text, size_t size);
/* The caller frees the result with globfree, also when it is empty. */
glob_t find_paths(const char *folder, const char *pattern);
/* With one file unread the sum is unknown: it would seem to fall, and then to rise with new errors. */
struct maybe read_sum(const char *folder, const char *pattern, const char *key);

/* The folder that holds the host's /sys, /proc and journal: "", unless SVMSOAK_HOST_ROOT names another. */
const char *host_root(void);
