#include "config/profiles.h"

enum {
	MAX_PRESETS = 7
};

const char *const profile_names[] = { "none", "quick", "burn-in", "driver", NULL };

const struct preset *profile_presets(enum profile profile)
{
	static const struct preset presets[][MAX_PRESETS + 1] = {
		[PROFILE_QUICK] = { { "duration", "60s" }, { "emphasis", "even" } },
		[PROFILE_BURN_IN] = { { "duration", "8h" }, { "emphasis", "memory" }, { "workloads", "all, pulse" } },
		[PROFILE_DRIVER] = { { "duration", "forever" },
				     { "emphasis", "api" },
				     { "strict", "true" },
				     { "avoid_known_bugs", "false" } },
	};
	return presets[profile];
}
