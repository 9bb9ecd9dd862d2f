/* Reading small files whole. */
#pragma once

#include "base/error.h"

/* Reads a whole text file of at most `limit` bytes. The caller frees the text. -ENOENT if there is no such file. */
int file_read_text(const char *path, uint64_t limit, char **text, struct error *error);
