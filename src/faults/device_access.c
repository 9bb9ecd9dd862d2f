/* Not faults: how the faults learn what a thread is doing, and reach into a device's memory. */
#include "faults/layer.h"

static cl_icd_dispatch inner;
static _Thread_local uint8_t *last_bound;
static _Thread_local cl_event user_event;

uint8_t *bound_pointer(void)
{
	return last_bound;
}

bool may_block(void)
{
	return !user_event;
}

cl_int copy_now(cl_command_queue queue, void *to, const void *from, size_t size)
{
	const cl_int status = driver->clEnqueueBarrierWithWaitList(queue, NO_EVENTS);
	return status != CL_SUCCESS ? status : driver->clEnqueueSVMMemcpy(queue, CL_TRUE, to, from, size, NO_EVENTS);
}

cl_int change_byte(cl_command_queue queue, uint8_t *place, uint8_t bits_to_set, uint8_t bits_to_flip)
{
	uint8_t byte = 0;
	const cl_int status = copy_now(queue, &byte, place, 1);
	byte = (byte | bits_to_set) ^ bits_to_flip;
	return status != CL_SUCCESS ? status : copy_now(queue, place, &byte, 1);
}

static cl_int set_svm_argument(cl_kernel kernel, cl_uint index, const void *pointer)
{
	last_bound = (uint8_t *)pointer;
	return inner.clSetKernelArgSVMPointer(kernel, index, pointer);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
		     const size_t *grid, const size_t *group, EVENT_PARAMETERS)
{
	const cl_int status =
		inner.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, grid, group, EVENT_ARGUMENTS);
	last_bound = NULL;
	return status;
}

static cl_event create_user_event(cl_context context, cl_int *status)
{
	user_event = inner.clCreateUserEvent(context, status);
	return user_event;
}

static cl_int release_event(cl_event event)
{
	if (event == user_event)
		user_event = NULL;
	return inner.clReleaseEvent(event);
}

void install_device_access(cl_icd_dispatch *table)
{
	inner = *table;
	table->clSetKernelArgSVMPointer = set_svm_argument;
	table->clEnqueueNDRangeKernel = launch;
	table->clCreateUserEvent = create_user_event;
	table->clReleaseEvent = release_event;
}
