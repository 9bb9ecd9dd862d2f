/*
 * The shapes of a launch. They are few and fixed, since PoCL compiles anew for each size of work-group. Only their
 * offsets vary.
 */
#pragma once

#include "kernels/shaped.h"
#include "opencl/queues.h"

enum shape {
	SHAPE_LINE,
	SHAPE_OFFSET,
	SHAPE_PLANE,
	SHAPE_SPACE,
	SHAPE_UNEVEN,
	SHAPE_ANY_GROUP,
	SHAPE_ANY_GROUP_IN_SPACE,
	USUAL_SHAPE_COUNT, /* those above are quick for any amount of data, and no driver may refuse them */
	SHAPE_TASK = USUAL_SHAPE_COUNT,
	SHAPE_FAR_OFFSET,
	SHAPE_EMPTY,
	SHAPE_NO_SIZE,
	SHAPE_WIDE_LINE,
	SHAPE_WIDE_SPACE,
	SHAPE_COUNT,
};

/* The name of the check that it fails, and what sets it apart, such as "with a global offset". */
const char *shape_check(enum shape shape);
const char *shape_words(enum shape shape);

/* Whether the device promises it to a kernel whose groups may be so large, and no known bug is in the way. */
bool shape_is_possible(const struct context *context, enum shape shape, uint32_t largest_group);

static inline bool shape_is_wide(enum shape shape)
{
	return shape == SHAPE_WIDE_LINE || shape == SHAPE_WIDE_SPACE;
}

/* The key picks the offsets. */
struct grid shape_grid(enum shape shape, uint64_t key);
uint64_t grid_items(const struct grid *grid);
/* 0 if the driver chooses the groups. */
uint64_t grid_groups(const struct grid *grid);
/* The work-items that do something. */
uint64_t grid_workers(const struct grid *grid);

/* Goes to the selected queue. -EAGAIN if the driver refuses an empty grid, or one that needs more than 32 bits. */
int grid_launch(struct queues *queues, cl_kernel kernel, enum shape shape, const struct grid *grid);
