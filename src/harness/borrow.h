/* Memory for a round that needs more than the pool. Chunks are verified before they go, and patterned on return. */
#pragma once

#include "harness/resident.h"

/* Only one round at a time may borrow. */
struct borrowed {
	uint32_t first_chunk; /* every chunk from here on that can be lent has been */
};

/* The most that the resident set can lend. */
uint64_t borrow_limit(const struct resident_set *resident, const struct target *target);

/* Makes room for `bytes`, at most that limit plus the pool. Call borrow_return() even if it fails. */
int borrow_memory(struct round *round, uint64_t bytes, struct borrowed *borrowed);
/* The round has freed its blocks. Returns its `result`, or a new error. */
int borrow_return(struct round *round, const struct borrowed *borrowed, int result);
