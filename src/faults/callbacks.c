/* Callbacks that come never, twice or early, or with the wrong pointers. */
#include <stdlib.h>

#include "faults/layer.h"

typedef void CL_CALLBACK event_callback(cl_event event, cl_int status, void *user_data);

struct relay {
	free_callback *callback;
	void *user_data;
	void **callers_array; /* to pass in place of the driver's copy, or NULL */
	uint32_t calls;
};

static cl_icd_dispatch inner;

static void CL_CALLBACK pass_on(cl_command_queue queue, cl_uint count, void *pointers[], void *user_data)
{
	struct relay *relay = user_data;
	for (uint32_t i = 0; i < relay->calls; i++)
		relay->callback(queue, count, relay->callers_array ? relay->callers_array : pointers, relay->user_data);
	free(relay);
}

static cl_int svm_free(cl_command_queue queue, cl_uint count, void *pointers[], free_callback *callback,
		       void *user_data, EVENT_PARAMETERS)
{
	struct relay wanted = { callback, user_data, NULL, 1 };
	if (callback && fault_fires("lost-free-callback"))
		wanted.calls = 0;
	if (callback && fault_fires("repeated-free-callback"))
		wanted.calls = 2;
	if (callback && fault_fires("late-read-of-pointers"))
		wanted.callers_array = pointers;
	if (callback && fault_fires("early-free-callback")) {
		callback(queue, count, pointers, user_data);
		wanted.calls = 0;
	}
	if (wanted.calls == 1 && !wanted.callers_array)
		return inner.clEnqueueSVMFree(queue, count, pointers, callback, user_data, EVENT_ARGUMENTS);

	struct relay *relay = allocate_zeroed(sizeof *relay);
	*relay = wanted;
	const cl_int status = inner.clEnqueueSVMFree(queue, count, pointers, pass_on, relay, EVENT_ARGUMENTS);
	if (status != CL_SUCCESS)
		free(relay);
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
