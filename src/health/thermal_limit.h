/* Decides when a card is too hot for its load. */
#pragma once

#include "model/reading.h"

enum thermal_action {
	THERMAL_NO_CHANGE,
	THERMAL_PAUSE,
	THERMAL_RESUME,
	THERMAL_GIVE_UP,
};

enum {
	MAX_PAUSES_PER_HOUR = 4 /* one more, and the device is given up */
};

/* One for a device, for the whole run. Starts as zeros but for `max_celsius`. */
struct thermal_limit {
	uint64_t max_celsius; /* for the core; 0 stands for the card's own limit */
	bool is_cooling;
	bool has_given_up;
	uint64_t pause_count;
	uint64_t pauses_began[MAX_PAUSES_PER_HOUR];
	char reason[SENTENCE_SIZE]; /* why it last paused or gave up */
};

/* `now` is the monotonic clock. While no readings come, call it with empty ones, or a pause would never end. */
enum thermal_action thermal_limit_take(struct thermal_limit *thermal, const struct reading *reading, uint64_t now);
