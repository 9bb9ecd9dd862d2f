/* Freeing by clEnqueueSVMFree, in any of its three ways. */
#pragma once

#include "workloads/notice.h"

/* The caller fills in the first four members. */
struct release {
	struct block *blocks[MOST_RELEASED]; /* of one kind */
	uint32_t count;
	const uint8_t
		*proof; /* optional: a byte of host memory that holds `proof_before` until the work before is over */
	uint8_t proof_before;

	void *pointers[MOST_RELEASED];
	ticket command;
	struct notice *notice; /* if there is a callback */
};

/* Goes where the lane is aimed, and leaves the blocks unallocated. Allocate nothing until release_finish(). */
int release_enqueue(struct round *round, struct release *release);
/* Waits for the command and its callback, and judges the callback. */
int release_finish(struct round *round, struct release *release);
