/*
 * An option set is the options that one source names: a file, the flags or a request. It is a JSON object of their
 * texts, which have been checked. Its options override those of a profile that it names.
 */
#pragma once

#include "config/options.h"

int option_set_add(json_t *options, const struct option_row *row, const char *text, struct error *error);
void option_set_apply(const json_t *options, struct settings *settings);
