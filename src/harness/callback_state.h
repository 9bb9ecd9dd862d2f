/* Where a driver's callback leaves word. It may come late, twice or never, so notices outlive their rounds. */
#pragma once

#include "harness/round.h"

enum {
	MAX_RELEASED = 8
};

struct callback_state {
	struct callback_state *next;
	const char *workload;
	const char *kind;
	uint64_t round;
	_Atomic uint32_t arrivals;  /* a callback that is not the first does no more than count here */
	_Atomic bool first_is_over; /* and all below is written */

	/* For the callback of a free. */
	cl_context context;
	cl_command_queue queue;
	bool frees;
	uint32_t block_count;
	struct block blocks[MAX_RELEASED];
	const uint8_t *proof; /* the work before it writes here last, or NULL */
	uint8_t proof_before;

	bool got_right_arguments;
	bool came_early;
};

struct callback_state *callback_state_take(struct round *round);
/* Gives whether this is the notice's first callback, which must then end with callback_state_leave(). */
bool callback_state_arrive(struct callback_state *callback);
void callback_state_leave(struct callback_state *callback);

/* Waits for the callback of `call`. One that never comes is reported, and the notice is lost with it: -EBADMSG. */
int callback_state_await(struct round *round, struct callback_state *callback, const char *call);
/* After it has come. */
void callback_state_give_back(struct round *round, struct callback_state *callback);
/* The last look for callbacks that came twice, when no round is under way. */
void callback_state_audit(const struct context *context);
