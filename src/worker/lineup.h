/* Which pairs of workload and kind this worker runs, and what they need before the threads start. */
#pragma once

#include "worker/soak.h"

void lineup_choose_kinds(struct soak *soak);
bool lineup_includes(const struct soak *soak, const struct workload *workload, const struct memory_kind *kind);
/* The workload in whose name the field's upkeep on this kind is done, or NULL if the field leaves the kind out. */
const struct workload *lineup_field_keeper(const struct soak *soak, const struct memory_kind *kind);

/* Why the budget rules the workload out, with so much to borrow from the field; or NULL. */
const char *lineup_budget_obstacle(const struct soak *soak, const struct workload *workload, uint64_t lendable);

/* Compiles the kernels of the workloads that cover the field, or of all the others. */
int lineup_prepare(struct soak *soak, bool covering_field);
/* Schedules the pairs, but for those that the budget rules out, which it tells the supervisor to skip. */
void lineup_schedule(struct soak *soak);
int lineup_close_annex(struct soak *soak);
