/* Faults in the very places where some drivers have known bugs. No known bug explains them, so none may be excused. */
#include <stdlib.h>

#include "faults/layer.h"

static cl_icd_dispatch inner;
static _Thread_local bool has_migrated;
static _Thread_local bool has_unmapped; /* with a wait list */

/* The first byte of the SVM that this thread's last kernel was given, from before that kernel. */
static _Thread_local struct {
	const void *pointer;
	uint8_t first_byte;
} before_kernel;

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
		     const size_t *grid, const size_t *group, EVENT_PARAMETERS)
{
	before_kernel.pointer = fault_is("stale-after-migration") && may_block() ? bound_pointer() : NULL;
	if (before_kernel.pointer)
		copy_now(queue, &before_kernel.first_byte, before_kernel.pointer, 1);
	return inner.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, grid, group, EVENT_ARGUMENTS);
}

static cl_int svm_migrate(cl_command_queue queue, cl_uint count, const void **pointers, const size_t *sizes,
			  cl_mem_migration_flags flags, EVENT_PARAMETERS)
{
	has_migrated = true;
	return inner.clEnqueueSVMMigrateMem(queue, count, pointers, sizes, flags, EVENT_ARGUMENTS);
}

static cl_int svm_unmap(cl_command_queue queue, void *pointer, EVENT_PARAMETERS)
{
	has_unmapped = wait_count > 0;
	return inner.clEnqueueSVMUnmap(queue, pointer, EVENT_ARGUMENTS);
}

/* Only the host's copy is wrong, so no later check of the block can find it. */
static cl_int svm_copy(cl_command_queue queue, cl_bool blocking, void *to, const void *from, size_t size,
		       EVENT_PARAMETERS)
{
	const cl_int status = inner.clEnqueueSVMMemcpy(queue, blocking, to, from, size, EVENT_ARGUMENTS);
	const bool has_arrived = status == CL_SUCCESS && blocking && !allocation_room(to);
	if (has_arrived && ((has_migrated && fault_fires("garbled-after-migration")) ||
			    (has_unmapped && fault_fires("garbled-after-unmap"))))
		((uint8_t *)to)[size / 2] ^= 0x40;
	if (has_arrived && has_migrated && from == before_kernel.pointer && fault_fires("stale-after-migration"))
		*(uint8_t *)to = before_kernel.first_byte;
	has_migrated = has_unmapped = false;
	return status;
}

/* One bit, by default in the part that a count of 32 bits does not reach. Another fill would hide it. */
static cl_int svm_fill(cl_command_queue queue, void *to, const void *pattern, size_t pattern_size, size_t size,
		       EVENT_PARAMETERS)
{
	const cl_int status = inner.clEnqueueSVMMemFill(queue, to, pattern, pattern_size, size, EVENT_ARGUMENTS);
	if (status != CL_SUCCESS || size <= UINT32_MAX || !fault_fires("garbled-after-long-fill"))
		return status;
	return change_byte(queue, (uint8_t *)to + fault_setting("FAULT_OFFSET", UINT32_MAX) % size, 0, 0x40);
}

struct garbled_callback {
	free_callback *callback;
	void *user_data;
};

static void CL_CALLBACK pass_null_pointers(cl_command_queue queue, cl_uint count, void *pointers[], void *user_data)
{
	struct garbled_callback *wrapped = user_data;
	void **nulls = allocate_zeroed(count * sizeof *nulls);
	wrapped->callback(queue, count, nulls, wrapped->user_data);
	free(nulls);
	free(wrapped);
}

static cl_int svm_free(cl_command_queue queue, cl_uint count, void *pointers[], free_callback *callback,
		       void *user_data, EVENT_PARAMETERS)
{
	if (callback && fault_fires("garbled-free-pointers")) {
		struct garbled_callback *wrapped = allocate_zeroed(sizeof *wrapped);
		*wrapped = (struct garbled_callback){ callback, user_data };
		return inner.clEnqueueSVMFree(queue, count, pointers, pass_null_pointers, wrapped, EVENT_ARGUMENTS);
	}
	if (!callback || !fault_fires("free-overtakes-queue"))
		return inner.clEnqueueSVMFree(queue, count, pointers, callback, user_data, EVENT_ARGUMENTS);

	/* On a queue of its own, the whole command is early, and not just its callback. */
	callback(queue, count, pointers, user_data);
	return mark_at_once(queue, event);
}

void install_garbling_faults(cl_icd_dispatch *table)
{
	inner = *table;
	table->clEnqueueNDRangeKernel = launch;
	table->clEnqueueSVMMigrateMem = svm_migrate;
	table->clEnqueueSVMUnmap = svm_unmap;
	table->clEnqueueSVMMemcpy = svm_copy;
	table->clEnqueueSVMMemFill = svm_fill;
	table->clEnqueueSVMFree = svm_free;
}
