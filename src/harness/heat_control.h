/* Tunes how much arithmetic `heat` does on each word: enough to reach the power limit, while memory traffic holds. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	MAX_INTENSITY = 1024,
	SETTLING_ADJUSTMENTS = 16,
};

/* Starts as zero. */
struct heat_control {
	pthread_mutex_t lock;
	_Atomic uint32_t added_intensity; /* above the minimum of 1 */
	double best_rate;
	_Atomic uint32_t adjustments;
	uint32_t holds_below_limit;

	/* The span of time that is being measured. */
	uint64_t turn;
	uint64_t began;
	uint64_t bytes;
};

/* Sets the next intensity from the memory traffic, `rate`, that was measured at the present one. */
void heat_control_adjust(struct heat_control *control, double rate, bool at_power_limit);
