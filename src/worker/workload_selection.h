/* Which pairs of workload and kind this worker runs, and what they need before the threads start. */
#pragma once

#include "worker/soak.h"

void workload_selection_choose_kinds(struct soak *soak);
bool workload_selection_includes(const struct soak *soak, const struct workload *workload,
				 const struct memory_kind *kind);
/* The workload in whose name the resident set's upkeep on this kind is done, or NULL if the resident set leaves the
 * kind out. */
const struct workload *workload_selection_chunk_owner(const struct soak *soak, const struct memory_kind *kind);

/* Why the budget rules the workload out, with so much to borrow from the resident set; or NULL. */
const char *workload_selection_budget_skip_reason(const struct soak *soak, const struct workload *workload,
						  uint64_t lendable);

/* Compiles the kernels of the workloads that cover the resident set, or of all the others. */
int workload_selection_prepare(struct soak *soak, bool covering_resident);
/* Schedules the pairs, but for those that the budget rules out, which it tells the supervisor to skip. */
void workload_selection_schedule(struct soak *soak);
int workload_selection_close_event_context(struct soak *soak);
