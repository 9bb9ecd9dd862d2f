/* Faults of kernel launches, and of reading their results. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "faults/layer.h"

enum {
	WRITE_BACK_MSEC = 100,
	LAZY_MSEC = 5000,
	SHORT_READ_BYTES = 4096,
};

/* Blocks a queue until the program next waits for an event, or for `msec` at most. */
struct hold {
	cl_event gate;
	uint64_t waits_before;
	uint32_t msec;
};

static _Atomic uint64_t waits;

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
	waits++;
	return driver->clWaitForEvents(count, events);
}

static void *end_hold(void *argument)
{
	struct hold *hold = argument;
	for (uint32_t msec = 0; msec < hold->msec && waits == hold->waits_before; msec++)
		usleep(1000);
	driver->clSetUserEventStatus(hold->gate, CL_COMPLETE);
	driver->clReleaseEvent(hold->gate);
	free(hold);
	return NULL;
}

static void hold_queue(cl_command_queue queue, uint32_t msec)
{
	cl_context context = NULL;
	driver->clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
	struct hold *hold = allocate_zeroed(sizeof *hold);
	*hold = (struct hold){ driver->clCreateUserEvent(context, NULL), waits, msec };
	pthread_t thread;
	if (driver->clEnqueueBarrierWithWaitList(queue, 1, &hold->gate, NULL) != CL_SUCCESS ||
	    pthread_create(&thread, NULL, end_hold, hold) != 0)
		abort();
	pthread_detach(thread);
}

static void CL_CALLBACK free_snapshot(cl_event event, cl_int status, void *snapshot)
{
	free(snapshot);
}

/* As a cache without byte masks would: what the host writes beside the kernel's own bytes is undone. */
static void write_back_later(cl_command_queue queue, uint8_t *bytes, size_t size)
{
	void *snapshot = allocate_zeroed(size);
	cl_event written = NULL;
	copy_now(queue, snapshot, bytes, size);
	hold_queue(queue, WRITE_BACK_MSEC);
	if (driver->clEnqueueSVMMemcpy(queue, CL_FALSE, bytes, snapshot, size, 0, NULL, &written) != CL_SUCCESS)
		abort();
	driver->clSetEventCallback(written, CL_COMPLETE, free_snapshot, snapshot);
	driver->clReleaseEvent(written);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
		     const size_t *grid, const size_t *group, EVENT_PARAMETERS)
{
	if (fault_fires("skipped-kernel"))
		return driver->clEnqueueMarkerWithWaitList(queue, EVENT_ARGUMENTS);
	if (fault_fires("lazy-kernel"))
		hold_queue(queue, LAZY_MSEC);
	const size_t room = fault_is("written-back-neighbours") && may_block() ? allocation_room(bound_pointer()) : 0;
	if (room && fault_fires("written-back-neighbours"))
		write_back_later(queue, bound_pointer(), room);

	size_t altered = 0;
	if (dimensions == 1 && group && *grid > *group && fault_fires("truncated-kernel")) {
		altered = *grid - *group;
		grid = &altered;
	} else if (dimensions == 1 && group && *group % 2 == 0 && fault_fires("halved-work-group")) {
		altered = *group / 2;
		group = &altered;
	}
	return driver->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, grid, group, EVENT_ARGUMENTS);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size, void *to,
			  EVENT_PARAMETERS)
{
	if (size > SHORT_READ_BYTES && fault_fires("dropped-long-read"))
		return driver->clEnqueueMarkerWithWaitList(queue, EVENT_ARGUMENTS);
	return driver->clEnqueueReadBuffer(queue, buffer, blocks, offset, size, to, EVENT_ARGUMENTS);
}

void install_kernel_faults(cl_icd_dispatch *table)
{
	table->clEnqueueReadBuffer = read_buffer;
	table->clEnqueueNDRangeKernel = launch;
	table->clWaitForEvents = wait_for_events;
}
