#pragma once

#include "base/error.h"
#include "model/plan.h"

/* Reads the file and then its drop-ins, PATH.d/NAME.conf in the order of their names. */
int config_file_apply(struct settings *settings, const char *path, bool must_exist, struct error *error);
