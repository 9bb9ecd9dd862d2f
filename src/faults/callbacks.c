/* Callbacks that come never, twice or early, or with the wrong pointers. */
#include <stdlib.h>

#include "faults/layer.h"

typedef void CL_CALLBACK event_callback(cl_event event, cl_int status, void *user_data);

struct wrapper {
	free_callback *callback;
	void *user_data;
	void **callers_array; /* to pass in place of the driver's copy, or NULL */
	uint32_t calls;
};

static cl_icd_dispatch inner;

static void CL_CALLBACK call_wrapped(cl_command_queue queue, cl_uint count, void *pointers[], void *user_data)
{
	struct wrapper *wrapper = user_data;
	for (uint32_t i = 0; i < wrapper->calls; i++)
		wrapper->callback(queue, count, wrapper->callers_array ? wrapper->callers_array : pointers,
				  wrapper->user_data);
	free(wrapper);
}

static cl_int svm_free(cl_command_queue queue, cl_uint count, void *pointers[], free_callback *callback,
		       void *user_data, EVENT_PARAMETERS)
{
	if (!callback)
		return inner.clEnqueueSVMFree(queue, count, pointers, NULL, user_data, EVENT_ARGUMENTS);
	const bool is_early = fault_fires("early-free-callback");
	if (is_early)
		callback(queue, count, pointers, user_data);
	struct wrapper *wrapper = allocate_zeroed(sizeof *wrapper);
	*wrapper = (struct wrapper){ callback, user_data, fault_fires("late-read-of-pointers") ? pointers : NULL,
				     fault_fires("repeated-free-callback") ? 2 : 1 };
	if (is_early || fault_fires("lost-free-callback"))
		wrapper->calls = 0;
	const cl_int status = inner.clEnqueueSVMFree(queue, count, pointers, call_wrapped, wrapper, EVENT_ARGUMENTS);
	if (status != CL_SUCCESS)
		free(wrapper);
	return status;
}

static cl_int set_event_callback(cl_event event, cl_int status, event_callback *callback, void *user_data)
{
	if (fault_fires("lost-event-callback"))
		return CL_SUCCESS;
	if (fault_fires("early-event-callback")) {
		callback(event, status, user_data);
		return CL_SUCCESS;
	}
	if (fault_fires("repeated-event-callback"))
		inner.clSetEventCallback(event, status, callback, user_data);
	return inner.clSetEventCallback(event, status, callback, user_data);
}

void install_callback_faults(cl_icd_dispatch *table)
{
	inner = *table;
	table->clEnqueueSVMFree = svm_free;
	table->clSetEventCallback = set_event_callback;
}
