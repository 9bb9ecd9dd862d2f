/* Reads a worker's board: has a thread hung, and where was the one that hung or crashed? */
#pragma once

#include "model/board.h"
#include "model/failure.h"

enum {
	SLOT_COUNT = MOST_THREADS + 1,
	NO_SLOT = -1,
};

struct watch {
	const struct board *board;
	uint64_t progress[SLOT_COUNT];
	uint64_t stalled_usec[SLOT_COUNT];
	uint64_t excused_usec[SLOT_COUNT]; /* of the stall, for work known to be slow */
	uint64_t all_stalled_usec;
};

/* `computing` says whether the worker has used the processor since the last look. */
void watch_look(struct watch *watch, uint64_t elapsed_usec, uint64_t timeout_usec, bool computing);
bool watch_sees_compiler(const struct watch *watch);

/* If a slot is stuck past the timeout, the one that most likely holds the others up; else NO_SLOT. */
int watch_find_hung(const struct watch *watch, uint64_t timeout_usec);
/* The slot that killed the process. If a driver's own thread or a signal did, the likeliest cause. */
int watch_find_culprit(const struct watch *watch);

/* Gives the failure that slot's workload, kind and round, and adds to its message where the threads were. */
void watch_describe(const struct watch *watch, int slot, struct failure *failure);
uint64_t watch_highest_round(const struct watch *watch);
