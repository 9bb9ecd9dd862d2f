/* What all parts of a soak worker share. Memory setup, the schedule and the threads each keep their own state. */
#pragma once

#include "protocol/heartbeat.h"
#include "protocol/message.h"
#include "worker/stats.h"

enum {
	BACKGROUND_THREADS = 2,
	FIRST_BACKGROUND_SLOT = SLOT_COUNT - BACKGROUND_THREADS,
};

_Static_assert((int)FIRST_BACKGROUND_SLOT > (int)MAX_THREADS, "each thread needs a slot of its own");

struct worker {
	struct assignment assignment;
	struct heartbeat *heartbeat;
	struct context context;
	struct queues queues; /* the main thread's, for set-up, replay and the last check */
	struct device_state state;
	struct stats stats;
	bool has_extra_context;        /* then the refusal of another is a failure */
	bool allows_one_context;       /* it has refused a second */
	_Atomic bool is_schedule_over; /* tells the normal end from a stop, as both set state.stopping */
};

/* An error in it breaks the worker's own context too. -EBUSY if the device allows only that one. */
int worker_open_extra_context(struct worker *worker, struct context *context);

/* Starts as zero. */
struct progress_watch {
	uint64_t total;
	uint64_t changed_at;
};

/*
 * Whether the threads in the first so many slots have made no progress for a quarter of the hang timeout. Work that
 * goes on beside them must then rest, since the supervisor takes its progress and its processor time for signs of life.
 */
bool worker_is_stuck(const struct worker *worker, size_t slot_count, struct progress_watch *watch);
