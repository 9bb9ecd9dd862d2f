/* A transform that works in a grid of any shape. A work-item does its share only if it is told the right shape. */
#ifndef SVMSOAK_SHAPED_H
#define SVMSOAK_SHAPED_H

#ifndef __OPENCL_VERSION__
#include "kernels/transform.h"
#endif

/* A wrong answer is noted on the receipt at the offset 3 * question + dimension. */
enum shape_question {
	ASK_WORK_DIM,
	ASK_GLOBAL_SIZE,
	ASK_GLOBAL_OFFSET,
	ASK_NUM_GROUPS,
	ASK_LOCAL_SIZE,
	ASK_GLOBAL_ID,
	QUESTION_COUNT,
};

/* A dimension that is not used has the offset 0 and the sizes 1. */
struct grid {
	u64 offset[3];
	u64 size[3];
	u64 group[3]; /* zeros leave it to the driver */
	u32 dimensions;
	u32 sample_shift; /* only every 2^nth work-group works, counted from the last */
};

struct shaped_job {
	struct transform transform;
	struct grid grid;
	u64 last_group;
	u64 workers; /* the work-items that share the bytes */
	/* Addresses, in place of arguments that are NULL. */
	u64 target;
	u64 source;
};

#endif
