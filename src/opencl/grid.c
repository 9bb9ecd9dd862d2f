#include "opencl/grid.h"

#include <errno.h>

#define BEYOND_32_BITS (UINT64_C(1) << 32)

enum {
	WIDE_SAMPLE_SHIFT = 20
};

/*
 * PoCL 3.1 aborts if threads launch one kernel with one size of work-group, and with and without an offset or in grids
 * of different widths. So no two rows that differ in those share a size, nor one that the driver might choose.
 */
/* clang-format off */
static const struct {
	const char *check;
	const char *words;
	uint32_t dimensions;
	bool has_offset;
	uint64_t size[3];
	uint64_t group[3];
} shapes[SHAPE_COUNT] = {
	[SHAPE_LINE] = { "grid", "in one dimension", 1, false, { 320, 1, 1 }, { 32, 1, 1 } },
	[SHAPE_OFFSET] = { "offset", "with a global offset", 1, true, { 448, 1, 1 }, { 64, 1, 1 } },
	[SHAPE_PLANE] = { "dimensions", "in two dimensions", 2, false, { 40, 12, 1 }, { 8, 4, 1 } },
	[SHAPE_SPACE] = { "dimensions", "in three dimensions with offsets", 3, true, { 12, 15, 4 }, { 4, 3, 2 } },
	[SHAPE_UNEVEN] = { "uneven", "with uneven groups", 3, true, { 19, 9, 5 }, { 6, 5, 2 } },
	[SHAPE_ANY_GROUP] = { "any_group", "with no local size", 1, false, { 1000, 1, 1 }, { 0, 0, 0 } },
	[SHAPE_ANY_GROUP_IN_SPACE] = { "any_group", "in three dimensions with offsets and no local size", 3, true,
				       { 7, 11, 3 }, { 0, 0, 0 } },
	[SHAPE_TASK] = { "task", "by clEnqueueTask", 1, false, { 1, 1, 1 }, { 1, 1, 1 } },
	[SHAPE_FAR_OFFSET] = { "far_offset", "with an offset beyond 32 bits", 1, true, { 448, 1, 1 }, { 64, 1, 1 } },
	[SHAPE_EMPTY] = { "empty", "with a global size of 0", 2, false, { 40, 0, 1 }, { 8, 4, 1 } },
	[SHAPE_NO_SIZE] = { "empty", "with no global size", 1, false, { 0, 1, 1 }, { 0, 0, 0 } },
	[SHAPE_WIDE_LINE] = { "wide", "of more than 2^32 items in one dimension", 1, false,
			      { BEYOND_32_BITS + 256, 1, 1 }, { 256, 1, 1 } },
	[SHAPE_WIDE_SPACE] = { "wide", "of 2^32 items in three dimensions", 3, false,
			       { 4096, 1024, 1024 }, { 16, 8, 2 } },
};
/* clang-format on */

const char *shape_check(enum shape shape)
{
	return shapes[shape].check;
}

const char *shape_words(enum shape shape)
{
	return shapes[shape].words;
}

static uint64_t product(const uint64_t sizes[3])
{
	return sizes[0] * sizes[1] * sizes[2];
}

bool shape_is_possible(const struct context *context, enum shape shape, uint32_t largest_group)
{
	const struct target *target = context->target;
	for (size_t d = 0; d < COUNT_OF(target->group_limits); d++)
		if (shapes[shape].group[d] > target->group_limits[d])
			return false;
	if (product(shapes[shape].group) > largest_group)
		return false;
	if (shape == SHAPE_UNEVEN)
		return target->has_uneven_groups;
	if (product(shapes[shape].size) == 0)
		return target_is_at_least(target, 2, 1);
	if (shape == SHAPE_FAR_OFFSET || shape_is_wide(shape))
		return target->has_host_sized_pointers && sizeof(size_t) == sizeof(uint64_t) &&
		       !context_avoids(context, "grid-cut-to-32-bits");
	return true;
}

struct grid shape_grid(enum shape shape, uint64_t key)
{
	struct grid grid = { .dimensions = shapes[shape].dimensions,
			     .sample_shift = shape_is_wide(shape) ? WIDE_SAMPLE_SHIFT : 0 };
	memcpy(grid.size, shapes[shape].size, sizeof grid.size);
	memcpy(grid.group, shapes[shape].group, sizeof grid.group);
	/* From 1 to 2^30, every order of magnitude alike. */
	for (uint32_t d = 0; d < grid.dimensions && shapes[shape].has_offset; d++)
		grid.offset[d] = 1 + (stream_word(key, d) >> (34 + stream_word(~key, d) % 30));
	if (shape == SHAPE_FAR_OFFSET)
		grid.offset[0] += BEYOND_32_BITS;
	return grid;
}

uint64_t grid_items(const struct grid *grid)
{
	return product(grid->size);
}

uint64_t grid_groups(const struct grid *grid)
{
	uint64_t groups = 1;
	for (size_t d = 0; d < COUNT_OF(grid->size); d++)
		groups *= grid->group[d] ? round_up(grid->size[d], grid->group[d]) / grid->group[d] : 0;
	return groups;
}

uint64_t grid_workers(const struct grid *grid)
{
	return grid->sample_shift ? (((grid_groups(grid) - 1) >> grid->sample_shift) + 1) * product(grid->group)
				  : grid_items(grid);
}

static cl_int tolerated_refusal(enum shape shape)
{
	if (shape == SHAPE_FAR_OFFSET)
		return CL_INVALID_GLOBAL_OFFSET;
	return shape > SHAPE_FAR_OFFSET ? CL_INVALID_GLOBAL_WORK_SIZE : CL_SUCCESS;
}

int grid_launch(struct queues *queues, cl_kernel kernel, enum shape shape, const struct grid *grid)
{
	size_t offset[3];
	size_t size[3];
	size_t group[3];
	for (size_t d = 0; d < COUNT_OF(size); d++) {
		offset[d] = grid->offset[d];
		size[d] = grid->size[d];
		group[d] = grid->group[d];
	}
	queues->expected_error = tolerated_refusal(shape);
	/* The specification names no type for the event of an empty launch, and that of a task has been dropped. */
	const int r = shape == SHAPE_TASK
			      ? QUEUES_ENQUEUE(queues, 0, clEnqueueTask, kernel)
			      : QUEUES_ENQUEUE(queues, grid_items(grid) ? CL_COMMAND_NDRANGE_KERNEL : 0,
					       clEnqueueNDRangeKernel, kernel, grid->dimensions,
					       shapes[shape].has_offset ? offset : NULL,
					       shape == SHAPE_NO_SIZE ? NULL : size, group[0] ? group : NULL);
	queues->expected_error = CL_SUCCESS;
	context_unlock_arguments();
	return r;
}
