/* The thread that keeps a card at its power limit with verified kernels while the others leave it mostly idle. */
#pragma once

#include "worker/schedule.h"
#include "worker/worker.h"

/* Starts as zero. */
struct background_load {
	struct worker *worker;
	const struct schedule *schedule;
	struct context own_context;
	struct queues queues[BACKGROUND_RESTS]; /* for each of the other modes */
	pthread_t thread;
	bool is_started;
	_Atomic bool must_end;
};

/* Builds its kernel on the main thread, and starts it. Does nothing if the plan or a replay has no such load. */
int background_load_start(struct background_load *load, struct worker *worker, const struct schedule *schedule);
/* Returns when its last kernel has been verified. */
int background_load_stop(struct background_load *load);
