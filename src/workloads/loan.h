/* Memory for a round that needs more than the pool. Plots are verified before they go, and patterned on return. */
#pragma once

#include "workloads/field.h"

/* One round at a time may hold one. */
struct loan {
	uint32_t first_plot; /* those that can be lent, from this one to the last */
};

/* The most that the field can lend. */
uint64_t loan_limit(const struct field *field, const struct target *target);

/* Makes room for so many bytes, which are at most that limit and the pool. Repay it whatever this returns. */
int loan_take(struct round *round, uint64_t bytes, struct loan *loan);
/* The round has freed its blocks. Returns its `result`, or a new error. */
int loan_repay(struct round *round, const struct loan *loan, int result);
