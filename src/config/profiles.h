/* A profile is a named preset of [run] options. */
#pragma once

#include "config/plan.h"

struct preset {
	const char *option;
	const char *text;
};

/* By enum profile, and ending with NULL. */
extern const char *const profile_names[];

/* Ends with a NULL option. */
const struct preset *profile_presets(enum profile profile);
