/* A run in one line, for a progress bar and for systemd's status. */
#pragma once

#include "model/run.h"

/* Remembers earlier totals, to give recent rates. Starts zeroed for each run. */
struct progress {
	uint64_t sampled_usec; /* of tested time */
	struct counters sampled;
	double bytes_per_second;
	double operations_per_second;
	double fraction; /* of the duration; below zero if there is none */
	char line[256];
};

void progress_update(struct progress *progress, const struct run *run);
