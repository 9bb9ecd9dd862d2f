/*
 * Keeps a slice's steps in the order that they had in the trace. Whatever waited for a command that is left out waits
 * for what that command waited for. Each function is called for its step in the order of the program.
 */
#pragma once

#include "cli/repro/slice.h"

struct waits {
	const struct slice *slice;
	bool *is_over;    /* for each step: the host has waited for it, or for one that follows it */
	bool *was_listed; /* in a wait of the host's */
	uint32_t *visits;
	uint32_t visit;
	struct numbers stack;
	struct numbers list; /* the last answer: steps of the slice, each a command or a user event */
};

struct waits waits_begin(const struct slice *slice);
void waits_end(struct waits *waits);

/* The wait list of a command that is in the slice. */
void waits_list_for_command(struct waits *waits, uint32_t number);
/* What the host must wait for in place of this step, which waits or blocks. */
void waits_list_for_host(struct waits *waits, uint32_t step);
/* The host has waited for the step, and so for all that it follows. */
void waits_note_over(struct waits *waits, uint32_t step);
