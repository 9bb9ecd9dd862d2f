/* In place of the schedule: the rounds that the order names, one after the other on the first thread. */
#pragma once

#include "worker/soak.h"

bool replay_includes(const struct assignment *assignment, const struct workload *workload,
		     const struct memory_kind *kind);
/* Only a round that goes over the resident set, or borrows from it, is worth the time that the resident set takes to
 * allocate. */
bool replay_needs_resident(const struct soak *soak);
int replay_work(struct soak *soak);
