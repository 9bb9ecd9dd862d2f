/* Faults of cl_khr_command_buffer, with the signatures that it has had since revision 0.9.5. */
#include <stdlib.h>
#include <string.h>

#include "faults/layer.h"

#define HEAD_PARAMETERS void *buffer, cl_command_queue queue, const void *properties
#define HEAD_ARGUMENTS buffer, queue, properties
#define TAIL_PARAMETERS cl_uint point_count, const cl_uint *points, cl_uint *point, void *handle
#define TAIL_ARGUMENTS point_count, points, point, handle

typedef void *create_call(cl_uint count, const cl_command_queue *queues, const void *properties, cl_int *status);
typedef cl_int fill_call(HEAD_PARAMETERS, void *to, const void *pattern, size_t pattern_size, size_t size,
			 TAIL_PARAMETERS);
typedef cl_int copy_call(HEAD_PARAMETERS, void *to, const void *from, size_t size, TAIL_PARAMETERS);
typedef cl_int enqueue_call(cl_uint count, cl_command_queue *queues, void *buffer, EVENT_PARAMETERS);

static cl_icd_dispatch inner;

/* Of the command buffer that this thread made last. */
static _Thread_local struct {
	cl_command_queue queue;
	void *filled;
	size_t filled_size;
	bool has_run;
} latest;

/* Each platform has functions of its own. */
static void *real_function(cl_command_queue queue, const char *name)
{
	cl_device_id device = NULL;
	cl_platform_id platform = NULL;
	driver->clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
	driver->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
	return inner.clGetExtensionFunctionAddressForPlatform(platform, name);
}

static void *create(cl_uint count, const cl_command_queue *queues, const void *properties, cl_int *status)
{
	memset(&latest, 0, sizeof latest);
	latest.queue = queues[0];
	create_call *real = real_function(latest.queue, "clCreateCommandBufferKHR");
	return real(count, queues, properties, status);
}

static cl_int record_fill(HEAD_PARAMETERS, void *to, const void *pattern, size_t pattern_size, size_t size,
			  TAIL_PARAMETERS)
{
	latest.filled = to;
	latest.filled_size = size;
	fill_call *real = real_function(latest.queue, "clCommandSVMMemFillKHR");
	return real(HEAD_ARGUMENTS, to, pattern, pattern_size, size, TAIL_ARGUMENTS);
}

static cl_int record_copy(HEAD_PARAMETERS, void *to, const void *from, size_t size, TAIL_PARAMETERS)
{
	size -= size > 1 && fault_fires("short-recorded-copy");
	copy_call *real = real_function(latest.queue, "clCommandSVMMemcpyKHR");
	return real(HEAD_ARGUMENTS, to, from, size, TAIL_ARGUMENTS);
}

static cl_int enqueue(cl_uint count, cl_command_queue *queues, void *buffer, EVENT_PARAMETERS)
{
	enqueue_call *real = real_function(latest.queue, "clEnqueueCommandBufferKHR");
	const bool drops_fill = latest.has_run && latest.filled && event && fault_fires("rerun-drops-fill");
	latest.has_run = true;
	if (wait_count && fault_fires("command-buffer-ignores-wait-list"))
		return real(count, queues, buffer, 0, NULL, event);
	if (!drops_fill)
		return real(count, queues, buffer, EVENT_ARGUMENTS);

	/* A command cannot be taken out, so its range gets back what it held before the run. */
	void *before = allocate_zeroed(latest.filled_size);
	driver->clEnqueueSVMMemcpy(latest.queue, CL_TRUE, before, latest.filled, latest.filled_size, wait_count,
				   wait_list, NULL);
	const cl_int status = real(count, queues, buffer, EVENT_ARGUMENTS);
	if (status == CL_SUCCESS && driver->clWaitForEvents(1, event) == CL_SUCCESS)
		copy_now(latest.queue, latest.filled, before, latest.filled_size);
	free(before);
	return status;
}

static void *find_function(cl_platform_id platform, const char *name)
{
	static const struct {
		const char *name;
		void *function;
	} own[] = { { "clCreateCommandBufferKHR", create },
		    { "clCommandSVMMemFillKHR", record_fill },
		    { "clCommandSVMMemcpyKHR", record_copy },
		    { "clEnqueueCommandBufferKHR", enqueue } };
	void *real = inner.clGetExtensionFunctionAddressForPlatform(platform, name);
	for (size_t i = 0; i < COUNT_OF(own) && real; i++)
		if (strcmp(own[i].name, name) == 0)
			return own[i].function;
	return real;
}

void install_command_buffer_faults(cl_icd_dispatch *table)
{
	inner = *table;
	table->clGetExtensionFunctionAddressForPlatform = find_function;
}
