/* Tells the errors that a card counts during a run from those that it came with. */
#pragma once

#include "model/failure.h"

enum {
	COUNTER_CHECKS = 11,
	MAX_COUNTER_FAILURES = COUNTER_CHECKS + 1,
};

/* One for a device, for the whole run. Starts as zeros. */
struct error_tracker {
	struct reading latest; /* each count as it was last known */
	uint64_t grown[SENSOR_COUNT];
	uint64_t seen[COUNTER_CHECKS];
	uint64_t load[COUNTER_CHECKS]; /* of recent errors */
	uint64_t reported[COUNTER_CHECKS];
};

/* A count's first known value is its baseline. Returns how many failures are new. */
size_t error_tracker_take(struct error_tracker *tracker, const struct reading *reading,
			  struct failure failures[MAX_COUNTER_FAILURES]);

/* Words the errors in a run's first reading. False if it has none. */
bool error_counts_describe_past(const struct reading *first, char sentence[SENTENCE_SIZE]);
/* Whether the reading has errors that fail a run, in a count whose first value would now become its baseline. */
bool error_tracker_would_excuse(const struct error_tracker *tracker, const struct reading *reading);
/* Whether its records are about the host, and so no fault of any card. */
bool check_is_of_host(const char *check);
