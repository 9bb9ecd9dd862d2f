/* What the source of Intel's GPU runtime says that it does. */
#include <stdlib.h>
#include <string.h>

#include "faults/imitation.h"

enum {
	EVENT_THREAD_DELAY_USEC = 1000
};

/* The last barrier of this thread that waits for a user event. */
static _Thread_local struct {
	cl_command_queue queue;
	cl_event gate;
} blocked;

/* The runtime frees in a callback of the command's event, which another thread may run after a wait has returned. */
static cl_int enqueue_free(cl_command_queue queue, cl_uint count, void *pointers[], free_callback *callback,
			   void *user_data, EVENT_PARAMETERS)
{
	return free_reading_late(queue, count, pointers, callback, user_data, EVENT_THREAD_DELAY_USEC, EVENT_ARGUMENTS);
}

/* A buffer over the interior of an allocation begins at its base. */
static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *memory, cl_int *status)
{
	const size_t offset = flags & CL_MEM_USE_HOST_PTR ? allocation_offset(memory) : 0;
	return real.clCreateBuffer(context, flags, size, offset ? (uint8_t *)memory - offset : memory, status);
}

/*
 * No pattern is refused, and one that waits behind a user event is overwritten by the next fill of any thread. Here
 * both sorts of fill write zeros.
 */
static cl_int svm_fill(cl_command_queue queue, void *to, const void *pattern, size_t pattern_size, size_t size,
		       EVENT_PARAMETERS)
{
	const cl_int status =
		may_block() ? real.clEnqueueSVMMemFill(queue, to, pattern, pattern_size, size, EVENT_ARGUMENTS)
			    : CL_INVALID_VALUE;
	return status == CL_INVALID_VALUE ? real.clEnqueueSVMMemFill(queue, to, "", 1, size, EVENT_ARGUMENTS) : status;
}

static cl_int barrier(cl_command_queue queue, EVENT_PARAMETERS)
{
	if (wait_count && !may_block()) {
		blocked.queue = queue;
		blocked.gate = wait_list[0];
	}
	return real.clEnqueueBarrierWithWaitList(queue, EVENT_ARGUMENTS);
}

static cl_int release_event(cl_event event)
{
	if (event == blocked.gate)
		memset(&blocked, 0, sizeof blocked);
	return real.clReleaseEvent(event);
}

static bool is_blocked(cl_command_queue queue)
{
	cl_int status = CL_COMPLETE;
	if (queue == blocked.queue)
		real.clGetEventInfo(blocked.gate, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
	return status != CL_COMPLETE;
}

static void CL_CALLBACK free_staging(cl_event event, cl_int status, void *staging)
{
	free(staging);
}

static cl_int write_staged(cl_command_queue queue, void *to, const void *from, size_t size, cl_event *event)
{
	void *staging = memcpy(allocate_zeroed(size), from, size);
	cl_event copied = NULL;
	if (real.clEnqueueSVMMemcpy(queue, CL_FALSE, to, staging, size, 0, NULL, &copied) != CL_SUCCESS)
		abort();
	real.clSetEventCallback(copied, CL_COMPLETE, free_staging, staging);
	if (event)
		*event = copied;
	return event ? CL_SUCCESS : real.clReleaseEvent(copied);
}

/*
 * Without a wait list, the host's end of a copy goes through a staging buffer during the call. A read waits only for
 * what has been submitted, so on a blocked queue it delivers the buffer before the data is in it.
 */
static cl_int svm_copy(cl_command_queue queue, cl_bool blocking, void *to, const void *from, size_t size,
		       EVENT_PARAMETERS)
{
	const bool is_read = allocation_room(from) && !allocation_room(to);
	const bool is_write = allocation_room(to) && !allocation_room(from);
	if (!wait_list && is_read && is_blocked(queue)) {
		memset(to, 0, size);
		return real.clEnqueueMarkerWithWaitList(queue, EVENT_ARGUMENTS);
	}
	if (!wait_list && is_write && !blocking)
		return write_staged(queue, to, from, size, event);
	return real.clEnqueueSVMMemcpy(queue, blocking || (!wait_list && is_read), to, from, size, EVENT_ARGUMENTS);
}

static void install(cl_icd_dispatch *table)
{
	table->clEnqueueSVMFree = enqueue_free;
	table->clCreateBuffer = create_buffer;
	table->clEnqueueSVMMemFill = svm_fill;
	table->clEnqueueBarrierWithWaitList = barrier;
	table->clReleaseEvent = release_event;
	table->clEnqueueSVMMemcpy = svm_copy;
}

const struct imitation intel_imitation = { "intel", "Intel(R) OpenCL Graphics", "26.31.39395", install };
