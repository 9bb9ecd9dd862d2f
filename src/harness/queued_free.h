/* Freeing by clEnqueueSVMFree, in any of its three ways. */
#pragma once

#include "harness/callback_state.h"

/* The caller fills in the first four members. */
struct queued_free {
	struct block *blocks[MAX_RELEASED]; /* of one kind */
	uint32_t count;
	const uint8_t
		*proof; /* optional: a byte of host memory that holds `proof_before` until the work before is over */
	uint8_t proof_before;

	void *pointers[MAX_RELEASED];
	ticket command;
	struct callback_state *callback; /* if there is a callback */
};

/* Goes where the queue set is aimed, and leaves the blocks unallocated. Allocate nothing until queued_free_finish(). */
int queued_free_enqueue(struct round *round, struct queued_free *release);
/* Waits for the command and its callback, and judges the callback. */
int queued_free_finish(struct round *round, struct queued_free *release);
