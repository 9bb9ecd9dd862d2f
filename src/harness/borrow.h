/* Memory for a round that needs more than the pool. Chunks are verified before they go, and patterned on return. */
#pragma once

#include "harness/resident.h"

/* One round at a time may hold one. */
struct borrowed {
	uint32_t first_chunk; /* those that can be lent, from this one to the last */
};

/* The most that the resident set can lend. */
uint64_t borrow_limit(const struct resident_set *resident, const struct target *target);

/* Makes room for so many bytes, which are at most that limit and the pool. Repay it whatever this returns. */
int borrow_memory(struct round *round, uint64_t bytes, struct borrowed *borrowed);
/* The round has freed its blocks. Returns its `result`, or a new error. */
int borrow_return(struct round *round, const struct borrowed *borrowed, int result);
