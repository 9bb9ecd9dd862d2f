/* Freeing by clEnqueueSVMFree, without a callback, with one that frees, or with one that leaves it to us. */
#pragma once

#include "harness/callback_state.h"

/* The caller fills in the first four members. */
struct queued_free {
	struct block *blocks[MAX_RELEASED]; /* of one kind */
	uint32_t count;
	const uint8_t *last_write; /* or NULL: a host byte that holds `value_before` until the earlier work ends */
	uint8_t value_before;

	command_id command;
	bool has_callback;
	struct callback_state *state;
};

/* Goes to the selected queue, and leaves the blocks unallocated. Allocate nothing until queued_free_finish(). */
int queued_free_enqueue(struct round *round, struct queued_free *release);
/* Waits for the command and its callback, and checks the callback. */
int queued_free_finish(struct round *round, struct queued_free *release);
