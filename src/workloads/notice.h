/* Where a driver's callback leaves word. It may come late, twice or never, so notices outlive their rounds. */
#pragma once

#include "workloads/round.h"

enum {
	MOST_RELEASED = 8
};

struct notice {
	struct notice *next;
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
	struct block blocks[MOST_RELEASED];
	const uint8_t *proof; /* the work before it writes here last, or NULL */
	uint8_t proof_before;

	bool got_right_arguments;
	bool came_early;
};

struct notice *notice_take(struct round *round);
/* Gives whether this is the notice's first callback, which must then end with notice_leave(). */
bool notice_arrive(struct notice *notice);
void notice_leave(struct notice *notice);

/* Waits for the callback of `call`. One that never comes is reported, and the notice is lost with it: -EBADMSG. */
int notice_await(struct round *round, struct notice *notice, const char *call);
/* After it has come. */
void notice_give_back(struct round *round, struct notice *notice);
/* The last look for callbacks that came twice, when no round is under way. */
void notices_audit(const struct context *context);
