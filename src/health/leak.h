/* Finds steady growth in what a worker holds, beneath the sawtooth of its workloads' own allocations. */
#pragma once

#include "model/failure.h"

enum {
	LEAK_RESOURCES = 3, /* resident memory, device memory, descriptors */
	LEAK_SCALES = 4,
	LEAK_SPANS = 12,
};

/* The floors of the last few spans of one length, oldest first. */
struct leak_scale {
	uint64_t floors[LEAK_SPANS];
	uint64_t spans_seen;
};

struct leak_trend {
	uint64_t span_ends;
	struct maybe lowest;
	struct leak_scale scales[LEAK_SCALES];
	bool is_reported;
};

/* One for each worker process. Starts as zeros. */
struct leak_detector {
	uint64_t resident_grew_at;
	struct leak_trend trends[LEAK_RESOURCES];
};

/*
 * `tested_usec` is this worker's tested time, which stands still in a pause. The resident set's growth looks just like
 * a leak, so warm-up begins when that is over. Returns how many leaks are new; each resource has at most one in all.
 */
size_t leak_detector_take(struct leak_detector *detector, const struct reading *reading, uint64_t tested_usec,
			  bool resident_is_growing, struct failure failures[LEAK_RESOURCES]);
