/* What a driver's callback records. It may come late, twice or never, so this state outlives its round. */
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
	_Atomic uint32_t arrivals;  /* a repeated callback only counts here */
	_Atomic bool first_is_over; /* the first has returned, so the results below are valid */

	/* For a queued free. A driver may read its array even after the command is complete. */
	void *pointers[MAX_RELEASED];
	cl_context context;
	cl_command_queue queue;
	bool frees;
	uint32_t block_count;
	struct block blocks[MAX_RELEASED];
	const uint8_t *last_write; /* the work before it writes here last, or NULL */
	uint8_t value_before;

	bool got_right_arguments;
	bool read_array_late; /* each pointer is right, or is what the array has held since the call */
	bool came_early;
};

struct callback_state *callback_state_take(struct round *round);
/* Gives whether this is the first callback on this state, which must then end with callback_state_leave(). */
bool callback_state_arrive(struct callback_state *callback);
void callback_state_leave(struct callback_state *callback);

/* Waits for the callback of `call`. One that never comes is reported, and its state is never reused: -EBADMSG. */
int callback_state_await(struct round *round, struct callback_state *callback, const char *call);
/* Only after the callback has come, if one is due. */
void callback_state_give_back(struct round *round, struct callback_state *callback);
/* Reports callbacks that have come twice since their round. No round may be under way. */
void callback_state_audit(const struct context *context);
