#pragma once

#include "model/failure.h"

/* The number after `key` at the start of a line; with an empty key, the file's first. */
struct maybe read_number(const char *folder, const char *name, const char *key);
