/* Commands that do not wait for their events, and waits that do not wait for their commands. */
#include "faults/layer.h"

enum {
	SHORT_WAIT_LIST = 8
};

static cl_icd_dispatch inner;

/* In place of EVENT_ARGUMENTS. */
#define WAITS_UNLESS(ignores) (ignores) ? 0 : wait_count, (ignores) ? NULL : wait_list, event

static cl_int svm_copy(cl_command_queue queue, cl_bool blocking, void *to, const void *from, size_t size,
		       EVENT_PARAMETERS)
{
	const bool ignores = wait_count && fault_fires("copy-ignores-wait-list");
	if (wait_count > SHORT_WAIT_LIST && fault_fires("shortened-wait-list"))
		wait_count = SHORT_WAIT_LIST;
	return inner.clEnqueueSVMMemcpy(queue, blocking, to, from, size, WAITS_UNLESS(ignores));
}

static cl_int svm_fill(cl_command_queue queue, void *to, const void *pattern, size_t pattern_size, size_t size,
		       EVENT_PARAMETERS)
{
	const bool ignores = wait_count && fault_fires("fill-ignores-wait-list");
	return inner.clEnqueueSVMMemFill(queue, to, pattern, pattern_size, size, WAITS_UNLESS(ignores));
}

static cl_int svm_map(cl_command_queue queue, cl_bool blocking, cl_map_flags use, void *pointer, size_t size,
		      EVENT_PARAMETERS)
{
	const bool ignores = wait_count && fault_fires("map-ignores-wait-list");
	return inner.clEnqueueSVMMap(queue, blocking, use, pointer, size, WAITS_UNLESS(ignores));
}

static cl_int svm_unmap(cl_command_queue queue, void *pointer, EVENT_PARAMETERS)
{
	const bool ignores = wait_count && fault_fires("unmap-ignores-wait-list");
	return inner.clEnqueueSVMUnmap(queue, pointer, WAITS_UNLESS(ignores));
}

static cl_int svm_migrate(cl_command_queue queue, cl_uint count, const void **pointers, const size_t *sizes,
			  cl_mem_migration_flags flags, EVENT_PARAMETERS)
{
	const bool ignores = wait_count && fault_fires("migration-ignores-wait-list");
	return inner.clEnqueueSVMMigrateMem(queue, count, pointers, sizes, flags, WAITS_UNLESS(ignores));
}

static cl_int svm_free(cl_command_queue queue, cl_uint count, void *pointers[], free_callback *callback,
		       void *user_data, EVENT_PARAMETERS)
{
	const bool ignores = wait_count && fault_fires("free-ignores-wait-list");
	return inner.clEnqueueSVMFree(queue, count, pointers, callback, user_data, WAITS_UNLESS(ignores));
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
		     const size_t *grid, const size_t *group, EVENT_PARAMETERS)
{
	const bool is_empty = !grid || !*grid;
	const bool ignores =
		wait_count && fault_fires(is_empty ? "empty-launch-ignores-wait-list" : "kernel-ignores-wait-list");
	return inner.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, grid, group, WAITS_UNLESS(ignores));
}

static cl_int barrier(cl_command_queue queue, EVENT_PARAMETERS)
{
	const bool ignores = wait_count && fault_fires("barrier-ignores-wait-list");
	return inner.clEnqueueBarrierWithWaitList(queue, WAITS_UNLESS(ignores));
}

cl_int mark_at_once(cl_command_queue queue, cl_event *event)
{
	cl_context context = NULL;
	driver->clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
	cl_device_id device = NULL;
	driver->clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
	cl_command_queue idle = driver->clCreateCommandQueueWithProperties(context, device, NULL, NULL);
	const cl_int status = driver->clEnqueueMarkerWithWaitList(idle, 0, NULL, event);
	driver->clReleaseCommandQueue(idle);
	return status;
}

static bool is_unordered(cl_command_queue queue)
{
	cl_command_queue_properties properties = 0;
	inner.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
	return properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
}

static cl_int marker(cl_command_queue queue, EVENT_PARAMETERS)
{
	if (!wait_count && fault_is("marker-ignores-queue") && is_unordered(queue) &&
	    fault_fires("marker-ignores-queue"))
		return mark_at_once(queue, event);
	const bool ignores = wait_count && fault_fires("marker-ignores-wait-list");
	return inner.clEnqueueMarkerWithWaitList(queue, WAITS_UNLESS(ignores));
}

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags use, size_t offset,
			size_t size, EVENT_PARAMETERS, cl_int *status)
{
	const bool ignores = wait_count && fault_fires("buffer-map-ignores-wait-list");
	return inner.clEnqueueMapBuffer(queue, buffer, blocking, use, offset, size, WAITS_UNLESS(ignores), status);
}

static cl_int migrate_buffers(cl_command_queue queue, cl_uint count, const cl_mem *buffers,
			      cl_mem_migration_flags flags, EVENT_PARAMETERS)
{
	const bool ignores = wait_count && fault_fires("buffer-migration-ignores-wait-list");
	return inner.clEnqueueMigrateMemObjects(queue, count, buffers, flags, WAITS_UNLESS(ignores));
}

static cl_int finish(cl_command_queue queue)
{
	return fault_fires("unblocked-finish") ? inner.clFlush(queue) : inner.clFinish(queue);
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
	return fault_fires("unblocked-wait") ? CL_SUCCESS : inner.clWaitForEvents(count, events);
}

void install_ordering_faults(cl_icd_dispatch *table)
{
	inner = *table;
	table->clEnqueueSVMMemcpy = svm_copy;
	table->clEnqueueSVMMemFill = svm_fill;
	table->clEnqueueSVMMap = svm_map;
	table->clEnqueueSVMMigrateMem = svm_migrate;
	table->clEnqueueSVMFree = svm_free;
	table->clEnqueueNDRangeKernel = launch;
	table->clEnqueueBarrierWithWaitList = barrier;
	table->clEnqueueMarkerWithWaitList = marker;
	table->clEnqueueSVMUnmap = svm_unmap;
	table->clEnqueueMapBuffer = map_buffer;
	table->clEnqueueMigrateMemObjects = migrate_buffers;
	table->clFinish = finish;
	table->clWaitForEvents = wait_for_events;
}
