/* Tells the errors that a card counts during a run from those that it came with. */
#pragma once

#include "model/reading.h"
#include "model/symptom.h"

enum {
	HARDWARE_COUNT_CHECKS = 5,
	MAX_HARDWARE_SYMPTOMS = HARDWARE_COUNT_CHECKS + 1,
};

/* One for a device, for the whole run. Starts as zeros. */
struct error_tracker {
	struct reading latest; /* each count as it was last known */
	uint64_t grown[SENSOR_COUNT];
	uint64_t reported[HARDWARE_COUNT_CHECKS];
};

/* A count's first known value is its baseline. Returns how many symptoms are new. */
size_t error_tracker_take(struct error_tracker *tracker, const struct reading *reading,
			  struct symptom symptoms[MAX_HARDWARE_SYMPTOMS]);

/* Words the errors in a run's first reading. False if it has none. */
bool hardware_describe_past(const struct reading *first, char sentence[SENTENCE_SIZE]);
/* Whether the watch would take errors that fail a run for a baseline, and so excuse them. */
bool hardware_baseline_hides_failure(const struct error_tracker *tracker, const struct reading *reading);
