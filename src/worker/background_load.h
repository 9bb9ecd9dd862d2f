/*
 * Keeps a card at its power limit with verified kernels while the workloads leave it mostly idle. It takes two threads.
 * One launches in the workloads' context, where kernels run at the same time as theirs, but where a large allocation
 * or free holds up every launch. The other has a context of its own, which nothing holds up, but which only takes turns
 * with theirs on the card.
 */
#pragma once

#include "worker/schedule.h"
#include "worker/worker.h"

struct background_thread {
	struct background_load *load;
	struct queues queues;
	pthread_t handle;
};

/* Starts as zero. */
struct background_load {
	struct worker *worker;
	const struct schedule *schedule;
	struct context own_context;
	struct background_thread threads[BACKGROUND_THREADS];
	size_t started;
	_Atomic bool must_end;
};

/* Builds its kernel on the main thread, and starts it. Does nothing if the plan or a replay has no such load. */
int background_load_start(struct background_load *load, struct worker *worker, const struct schedule *schedule);
/* Returns when its last kernel has been verified. */
int background_load_stop(struct background_load *load);
