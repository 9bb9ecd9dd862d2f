/* Faults of kernel launches, and of the memory cells that kernels work on. */
#include <stdatomic.h>

#include "layer.h"

/* The SVM argument of the kernel that this thread is about to launch. */
static _Thread_local uint8_t *bound_pointer;
static _Atomic(uint8_t *) stuck_allocation;

static cl_int set_svm_argument(cl_kernel kernel, cl_uint index, const void *pointer)
{
	bound_pointer = (uint8_t *)pointer;
	return driver->clSetKernelArgSVMPointer(kernel, index, pointer);
}

static size_t cell_offset(size_t size)
{
	return fault_setting("FAULT_OFFSET", size / 3) % size;
}

static cl_int disturb_cell(cl_command_queue queue, uint8_t *allocation)
{
	const size_t size = allocation_room(allocation);
	if (size == 0 || size < fault_setting("FAULT_BYTES", 0))
		return CL_SUCCESS;
	if (fault_fires("stuck-bit"))
		stuck_allocation = allocation;
	if (allocation == stuck_allocation)
		return change_byte(queue, allocation + cell_offset(size), 0x20, 0);
	if (!fault_fires("flipped-bit"))
		return CL_SUCCESS;
	fault_log("offset 0x%zx", cell_offset(size));
	return change_byte(queue, allocation + cell_offset(size), 0, 0x20);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
		     const size_t *grid, const size_t *group, EVENT_PARAMETERS)
{
	uint8_t *allocation = bound_pointer;
	bound_pointer = NULL;
	if (fault_fires("skipped-kernel"))
		return driver->clEnqueueMarkerWithWaitList(queue, EVENT_ARGUMENTS);

	size_t one_group_fewer = 0;
	if (dimensions == 1 && group && *grid > *group && fault_fires("truncated-kernel")) {
		one_group_fewer = *grid - *group;
		grid = &one_group_fewer;
	}
	const cl_int status =
		driver->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, grid, group, EVENT_ARGUMENTS);
	const bool cells_fail = fault_is("flipped-bit") || fault_is("stuck-bit");
	return status == CL_SUCCESS && cells_fail ? disturb_cell(queue, allocation) : status;
}

void install_kernel_faults(cl_icd_dispatch *table)
{
	table->clSetKernelArgSVMPointer = set_svm_argument;
	table->clEnqueueNDRangeKernel = launch;
}
