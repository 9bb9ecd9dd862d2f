/* Allocates the budget's memory and frees it again, on the main thread. */
#pragma once

#include "harness/resident.h"
#include "sensors/card.h"
#include "worker/budget.h"
#include "worker/schedule.h"
#include "worker/worker.h"

struct memory_setup {
	struct worker *worker;
	struct card card;
	struct budget_request request;
	struct budget budget; /* its `resident` counts down as chunks are allocated */
	struct resident_set resident;
	const struct memory_kind *stand_in; /* the kind that new chunks of the first kind begin as, or NULL */
	bool was_refused;
};

/* Divides the budget. -ENOMEM if there is nothing to test with; the supervisor has been told why. */
int memory_setup_plan(struct memory_setup *setup, struct worker *worker);
/*
 * One chunk of each kind, and then all the others. Each is tested as it arrives. A card's SVM can be very slow to
 * allocate, so with `may_stand_in` plain buffers take the place of the others, if the plan includes that kind.
 */
int memory_setup_first_chunks(struct memory_setup *setup);
int memory_setup_other_chunks(struct memory_setup *setup, bool may_stand_in);
/* Replaces those buffers by SVM, beside the running threads, until the schedule's share for set-up is spent. */
int memory_setup_move_to_svm(struct memory_setup *setup, struct schedule *schedule);
/* Whether the card has room beside the budget for the kernels and contexts that are still to be made. */
bool memory_setup_leaves_room(const struct memory_setup *setup);
/* Verifies every chunk a last time, so that nothing is freed unchecked. */
int memory_setup_verify_resident(struct memory_setup *setup);
int memory_setup_release_resident(struct memory_setup *setup);
