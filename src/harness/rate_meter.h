/* The rate that several threads achieve together, in wall time, over rounds that follow each other without a break. */
#pragma once

#include <pthread.h>

#include "base/maybe.h"

/* Starts as zero. */
struct rate_meter {
	pthread_mutex_t lock;
	uint64_t began;
	uint64_t last_ended;
	uint64_t amount;
};

/*
 * Adds a round, with its times in microseconds. Gives the amount a second once there are 100 ms to judge by. Only
 * rounds that lie wholly within that time count, so the rate is never too high.
 */
struct maybe rate_meter_add(struct rate_meter *meter, uint64_t amount, uint64_t began, uint64_t ended);
/* Forgets all before `now`, for rounds that were held up by something else. */
void rate_meter_restart(struct rate_meter *meter, uint64_t now);
