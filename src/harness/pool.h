/* The part of the budget that the threads share for their rounds. One round may take all of it. */
#pragma once

#include <pthread.h>

#include "model/activity.h"

struct pool {
	uint64_t size;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	uint64_t taken;
	uint64_t arrivals; /* calls of pool_take(), which are served in order */
	uint64_t served;
};

void pool_init(struct pool *pool, uint64_t size);
/* Waits its turn, first come first served, so that large rounds do not starve. The caller must hold none. */
void pool_take(struct pool *pool, uint64_t bytes, struct activity *activity);
void pool_give(struct pool *pool, uint64_t bytes);
