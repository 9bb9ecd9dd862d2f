/* Fills, copies, migrations and maps, each of which opens the pages that it needs. */
#include "unified.h"

static cl_int svm_fill(cl_command_queue queue, void *to, const void *pattern, size_t pattern_size, size_t size,
		       EVENT_PARAMETERS)
{
	struct lease lease = { 0 };
	cl_event command = NULL;
	lease_add(&lease, to, USE_WRITE);
	const cl_int status =
		driver->clEnqueueSVMMemFill(queue, to, pattern, pattern_size, size, wait_count, wait_list, &command);
	return lease_hand_over(&lease, status, command, event);
}

static cl_int svm_copy(cl_command_queue queue, cl_bool blocking, void *to, const void *from, size_t size,
		       EVENT_PARAMETERS)
{
	struct lease lease = { 0 };
	cl_event command = NULL;
	lease_add(&lease, to, USE_WRITE);
	lease_add(&lease, from, USE_READ);
	const cl_int status =
		driver->clEnqueueSVMMemcpy(queue, blocking, to, from, size, wait_count, wait_list, &command);
	return lease_hand_over(&lease, status, command, event);
}

static cl_int svm_migrate(cl_command_queue queue, cl_uint count, const void **pointers, const size_t *sizes,
			  cl_mem_migration_flags flags, EVENT_PARAMETERS)
{
	struct lease lease = { 0 };
	cl_event command = NULL;
	for (cl_uint i = 0; i < count && pointers; i++)
		lease_add(&lease, pointers[i], USE_NO_DATA);
	const cl_int status =
		driver->clEnqueueSVMMigrateMem(queue, count, pointers, sizes, flags, wait_count, wait_list, &command);
	return lease_hand_over(&lease, status, command, event);
}

/* On a CPU neither a map nor an unmap touches the data, so they need no lease. */
static cl_int svm_map(cl_command_queue queue, cl_bool blocking, cl_map_flags use, void *pointer, size_t size,
		      EVENT_PARAMETERS)
{
	struct allocation allocation;
	if (pages_describe(pointer, &allocation)) {
		if (!(allocation.capabilities & HOST_MAP) && !fault_is("maps-any-type"))
			return CL_INVALID_VALUE;
		if (size > allocation.size - (size_t)((uint8_t *)pointer - allocation.pointer))
			reject_program("mapped past the end of an allocation");
	}
	const cl_int status = driver->clEnqueueSVMMap(queue, blocking, use, pointer, size, EVENT_ARGUMENTS);
	if (status == CL_SUCCESS)
		pages_map(pointer, use);
	return status;
}

static cl_int svm_unmap(cl_command_queue queue, void *pointer, EVENT_PARAMETERS)
{
	pages_unmap(pointer);
	return driver->clEnqueueSVMUnmap(queue, pointer, EVENT_ARGUMENTS);
}

void install_commands(cl_icd_dispatch *table)
{
	table->clEnqueueSVMMemFill = svm_fill;
	table->clEnqueueSVMMemcpy = svm_copy;
	table->clEnqueueSVMMigrateMem = svm_migrate;
	table->clEnqueueSVMMap = svm_map;
	table->clEnqueueSVMUnmap = svm_unmap;
}
