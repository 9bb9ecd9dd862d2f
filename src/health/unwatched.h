/* Keeps a device's list of what could not be watched or judged, with advice on each. */
#pragma once

#include "model/run.h"

/* Adds an entry, or replaces the one for `what`. With NULL for advice, removes it. */
void unwatched_set(struct run_device *device, const char *what, const char *advice);
/* Sets the entries for what the reading lacks, and removes those for what it has. `max_celsius` is the plan's. */
void unwatched_list_sensors(struct run_device *device, const struct reading *reading, bool has_nvml,
			    uint64_t max_celsius);
