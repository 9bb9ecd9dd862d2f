/* Faults that only launches of some shape meet. */
#include <string.h>

#include "faults/layer.h"

enum {
	CHOSEN_GROUP = 64
};

static cl_icd_dispatch inner;

static void swap_first_two(size_t values[3])
{
	const size_t first = values[0];
	values[0] = values[1];
	values[1] = first;
}

static void alter_sizes(cl_uint dimensions, size_t size[3], size_t group[3])
{
	if (size[0] > UINT32_MAX && fault_fires("narrow-global-size"))
		size[0] = (uint32_t)size[0];
	if (!group[0] && size[0] > CHOSEN_GROUP && size[0] % CHOSEN_GROUP && fault_fires("uneven-chosen-group"))
		size[0] -= size[0] % CHOSEN_GROUP;
	if (group[0] && size[0] % group[0] && fault_fires("dropped-uneven-group"))
		size[0] -= size[0] % group[0];
	if (dimensions == 2 && size[0] && size[1] && fault_fires("swapped-dimensions")) {
		swap_first_two(size);
		swap_first_two(group);
	}
	if (dimensions == 2 && group[0] && !size[1] && fault_fires("empty-grid-runs"))
		size[1] = group[1];
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *given_offset,
		     const size_t *given_size, const size_t *given_group, EVENT_PARAMETERS)
{
	if (!given_size || dimensions > 3)
		return inner.clEnqueueNDRangeKernel(queue, kernel, dimensions, given_offset, given_size, given_group,
						    EVENT_ARGUMENTS);
	size_t offset[3] = { 0 };
	size_t size[3] = { 1, 1, 1 };
	size_t group[3] = { 0 };
	for (cl_uint d = 0; d < dimensions; d++) {
		offset[d] = given_offset ? given_offset[d] : 0;
		size[d] = given_size[d];
		group[d] = given_group ? given_group[d] : 0;
	}

	const size_t items = size[0] * size[1] * size[2];
	if (items == 0 && fault_fires("refused-empty-grid"))
		return CL_INVALID_GLOBAL_WORK_SIZE;
	if (items > 0 && (uint32_t)items == 0 && fault_fires("narrow-item-count"))
		return inner.clEnqueueMarkerWithWaitList(queue, EVENT_ARGUMENTS);
	if (offset[0] && fault_fires("dropped-global-offset"))
		memset(offset, 0, sizeof offset);
	if (offset[2] && fault_fires("dropped-third-offset"))
		offset[2] = 0;
	if (offset[0] > UINT32_MAX && fault_fires("narrow-global-offset"))
		offset[0] = (uint32_t)offset[0];
	alter_sizes(dimensions, size, group);
	return inner.clEnqueueNDRangeKernel(queue, kernel, dimensions, given_offset ? offset : NULL, size,
					    given_group ? group : NULL, EVENT_ARGUMENTS);
}

static cl_int launch_task(cl_command_queue queue, cl_kernel kernel, EVENT_PARAMETERS)
{
	return fault_fires("dropped-task") ? inner.clEnqueueMarkerWithWaitList(queue, EVENT_ARGUMENTS)
					   : inner.clEnqueueTask(queue, kernel, EVENT_ARGUMENTS);
}

void install_grid_faults(cl_icd_dispatch *table)
{
	inner = *table;
	table->clEnqueueNDRangeKernel = launch;
	table->clEnqueueTask = launch_task;
}
