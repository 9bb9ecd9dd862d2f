/* How each type of option value is read and written. */
#pragma once

#include "config/options.h"

extern const struct option_type option_address;
extern const struct option_type option_boolean;
extern const struct option_type option_choice;
extern const struct option_type option_count;
extern const struct option_type option_duration;
extern const struct option_type option_list;
extern const struct option_type option_memory;
extern const struct option_type option_path;
extern const struct option_type option_seed;
extern const struct option_type option_size;
extern const struct option_type option_text;
