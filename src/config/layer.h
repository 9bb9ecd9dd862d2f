/*
 * A layer is the options that one source names: a file, the flags or a request. It is a JSON object of their texts,
 * which have been checked. Options in a layer override those of a profile in the same layer.
 */
#pragma once

#include "config/options.h"

int layer_set(json_t *layer, const struct option_row *row, const char *text, struct error *error);
void layer_apply(const json_t *layer, struct settings *settings);
