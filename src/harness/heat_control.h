/* How much arithmetic goes with each word: as much as draws the power limit, and no more than traffic can bear. */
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
	_Atomic uint32_t added_intensity; /* to the least, which is 1 */
	double best_rate;
	_Atomic uint32_t adjustments;
	uint32_t holds_below_limit;

	/* The span of time that is being measured. */
	uint64_t turn;
	uint64_t began;
	uint64_t bytes;
};

/* Takes what the traffic was at the present intensity, and sets the next. */
void heat_control_adjust(struct heat_control *control, double rate, bool at_power_limit);
