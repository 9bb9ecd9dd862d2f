/* Faults of kernel launches. */
#include "layer.h"

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
		     const size_t *grid, const size_t *group, EVENT_PARAMETERS)
{
	if (fault_fires("skipped-kernel"))
		return driver->clEnqueueMarkerWithWaitList(queue, EVENT_ARGUMENTS);

	size_t one_group_fewer = 0;
	if (dimensions == 1 && group && *grid > *group && fault_fires("truncated-kernel")) {
		one_group_fewer = *grid - *group;
		grid = &one_group_fewer;
	}
	return driver->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, grid, group, EVENT_ARGUMENTS);
}

void install_kernel_faults(cl_icd_dispatch *table)
{
	table->clEnqueueNDRangeKernel = launch;
}
