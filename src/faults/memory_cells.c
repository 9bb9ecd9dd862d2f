/* Faults of memory cells: a bit that flips, one that sticks, and one that is read wrongly once. */
#include "faults/layer.h"

enum {
	BAD_BIT = 0x20
};

static cl_icd_dispatch inner;
static _Atomic(uint8_t *) stuck_cell;

/* The cell that goes bad now, or NULL. */
static uint8_t *pick_cell(const char *fault, uint8_t *allocation)
{
	const size_t size = fault_is(fault) && may_block() ? allocation_room(allocation) : 0;
	if (size == 0 || size < fault_setting("FAULT_BYTES", 0) || !fault_fires(fault))
		return NULL;
	const size_t offset = fault_setting("FAULT_OFFSET", size / 3) % size;
	fault_log("offset 0x%zx", offset);
	return allocation + offset;
}

/* Passes on the status of a command that may have written so many bytes. */
static cl_int hold_stuck_bit(cl_int status, cl_command_queue queue, const void *written, size_t size)
{
	uint8_t *cell = stuck_cell;
	const bool is_hit = cell && (uintptr_t)cell - (uintptr_t)written < size && allocation_room(cell);
	return status == CL_SUCCESS && is_hit && may_block() ? change_byte(queue, cell, BAD_BIT, 0) : status;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
		     const size_t *grid, const size_t *group, EVENT_PARAMETERS)
{
	uint8_t *allocation = bound_pointer();

	uint8_t *misread = pick_cell("bad-read", allocation);
	uint8_t as_misread = 0;
	if (misread && change_byte(queue, misread, 0, BAD_BIT) == CL_SUCCESS)
		copy_now(queue, &as_misread, misread, 1);

	cl_int status = inner.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, grid, group, EVENT_ARGUMENTS);
	if (status != CL_SUCCESS)
		return status;

	uint8_t afterwards = 0;
	if (misread && copy_now(queue, &afterwards, misread, 1) == CL_SUCCESS && afterwards == as_misread)
		status = change_byte(queue, misread, 0, BAD_BIT);
	uint8_t *flipped = pick_cell("flipped-bit", allocation);
	if (flipped)
		status = change_byte(queue, flipped, 0, BAD_BIT);
	uint8_t *stuck = pick_cell("stuck-bit", allocation);
	if (stuck)
		stuck_cell = stuck;
	return hold_stuck_bit(status, queue, allocation, stuck_cell ? allocation_room(allocation) : 0);
}

static cl_int svm_fill(cl_command_queue queue, void *to, const void *pattern, size_t pattern_size, size_t size,
		       EVENT_PARAMETERS)
{
	const cl_int status = inner.clEnqueueSVMMemFill(queue, to, pattern, pattern_size, size, EVENT_ARGUMENTS);
	return hold_stuck_bit(status, queue, to, size);
}

static cl_int svm_copy(cl_command_queue queue, cl_bool blocking, void *to, const void *from, size_t size,
		       EVENT_PARAMETERS)
{
	const cl_int status = inner.clEnqueueSVMMemcpy(queue, blocking, to, from, size, EVENT_ARGUMENTS);
	return hold_stuck_bit(status, queue, to, size);
}

static cl_int svm_unmap(cl_command_queue queue, void *pointer, EVENT_PARAMETERS)
{
	const cl_int status = inner.clEnqueueSVMUnmap(queue, pointer, EVENT_ARGUMENTS);
	return hold_stuck_bit(status, queue, pointer, stuck_cell ? allocation_room(pointer) : 0);
}

void install_cell_faults(cl_icd_dispatch *table)
{
	inner = *table;
	table->clEnqueueNDRangeKernel = launch;
	table->clEnqueueSVMMemFill = svm_fill;
	table->clEnqueueSVMMemcpy = svm_copy;
	table->clEnqueueSVMUnmap = svm_unmap;
}
