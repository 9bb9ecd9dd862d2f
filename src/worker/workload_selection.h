/* Which pairs of workload and kind this worker runs, and what they need before the threads start. */
#pragma once

#include "worker/schedule.h"
#include "worker/worker.h"
#include "workloads/list.h"

void workload_selection_choose_kinds(struct worker *worker);
bool workload_selection_includes(const struct worker *worker, const struct workload *workload,
				 const struct memory_kind *kind);
/* The first selected workload that covers the resident set on this kind, or NULL if the kind gets no chunks. */
const struct workload *workload_selection_chunk_owner(const struct worker *worker, const struct memory_kind *kind);
/* False for a replay whose rounds neither cover the resident set nor borrow from it, as it is slow to allocate. */
bool workload_selection_needs_resident(const struct worker *worker);

/* Whether a workload is selected that leaves the device mostly idle, so that the background load has a job. */
bool workload_selection_has_light(const struct worker *worker);
bool workload_selection_is_set_aside(const struct worker *worker, const char *workload, const char *kind);

/* Why the budget rules the workload out, if it can borrow `lendable` bytes from the resident set; or NULL. */
const char *workload_selection_budget_skip_reason(const struct worker *worker, const struct workload *workload,
						  uint64_t lendable);

/* Skips the kinds that need a trial and fail it. */
int workload_selection_try_kinds(struct worker *worker);
/* Compiles the kernels of the workloads that cover the resident set, or of all the others. */
int workload_selection_prepare(struct worker *worker, bool covering_resident, uint64_t lendable);
/* Schedules the pairs, but for those that the budget rules out, which it tells the supervisor to skip. */
void workload_selection_schedule(struct worker *worker, struct schedule *schedule);
int workload_selection_close_event_context(struct worker *worker);
