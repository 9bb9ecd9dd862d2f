/* INI files as people type them: the configuration, and acceptance limits. */
#pragma once

#include "base/error.h"

/* Gets each section with a NULL key, and then its keys. The error need not name the file or the line. */
typedef int ini_file_handler(void *context, const char *section, const char *key, const char *value,
			     struct error *error);

/* -ENOENT if there is no such file, and -EINVAL for a mistake in it. */
int ini_file_read(const char *path, ini_file_handler *handler, void *context, struct error *error);
