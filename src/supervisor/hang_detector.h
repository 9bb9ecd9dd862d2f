/* Reads a worker's heartbeat page: has a thread hung, and where was the one that hung or crashed? */
#pragma once

#include "model/failure.h"
#include "protocol/heartbeat.h"

enum {
	NO_SLOT = -1,
};

struct hang_detector {
	const struct heartbeat *heartbeat;
	uint64_t progress[SLOT_COUNT];
	uint64_t stalled_usec[SLOT_COUNT];
	uint64_t excused_usec[SLOT_COUNT]; /* of the stall, for work known to be slow */
	uint64_t all_stalled_usec;
};

/* `computing` says whether the worker has used the processor since the last poll. */
void hang_detector_poll(struct hang_detector *detector, uint64_t elapsed_usec, uint64_t timeout_usec, bool computing);
bool hang_detector_sees_compiler(const struct hang_detector *detector);

/* If a slot is stuck past the timeout, the one that most likely holds the others up; else NO_SLOT. */
int hang_detector_find_hung(const struct hang_detector *detector, uint64_t timeout_usec);
/* The slot that killed the process. If a driver's own thread or a signal did, the likeliest cause. */
int hang_detector_find_culprit(const struct hang_detector *detector);

/* Gives the failure that slot's workload, kind and round, and adds to its message where the threads were. */
void hang_detector_describe(const struct hang_detector *detector, int slot, struct failure *failure);
uint64_t hang_detector_highest_round(const struct hang_detector *detector);
