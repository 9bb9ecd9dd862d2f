/* Allocates the budget's memory and frees it again, on the main thread. */
#pragma once

#include "harness/resident.h"
#include "sensors/card.h"
#include "worker/budget.h"
#include "worker/worker.h"

struct memory_setup {
	struct worker *worker;
	struct card card;
	struct budget_request request;
	struct budget budget; /* its `resident` counts down as chunks are allocated */
	struct resident_set resident;
	bool was_refused;
};

/* Divides the budget. -ENOMEM if there is nothing to test with; the supervisor has been told why. */
int memory_setup_plan(struct memory_setup *setup, struct worker *worker);
/* One chunk of each kind, and then all the others. Each is tested as it arrives. */
int memory_setup_first_chunks(struct memory_setup *setup);
int memory_setup_other_chunks(struct memory_setup *setup);
/* Verifies every chunk a last time, so that nothing is freed unchecked. */
int memory_setup_verify_resident(struct memory_setup *setup);
int memory_setup_release_resident(struct memory_setup *setup);
