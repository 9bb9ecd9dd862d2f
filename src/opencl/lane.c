#include "opencl/lane.h"

#include <assert.h>
#include <errno.h>

#include "base/text.h"

static int open_queue(struct lane *lane)
{
	const struct context *context = lane->context;
	if (context->target->major_version < 2)
		return LANE_CREATE(lane, lane->queue, clCreateCommandQueue, context->handle, context->target->handle,
				   0);
	return LANE_CREATE(lane, lane->queue, clCreateCommandQueueWithProperties, context->handle,
			   context->target->handle, NULL);
}

static int close_queue(struct lane *lane)
{
	int r = lane_wait(lane);
	for (size_t i = 0; i < COUNT_OF(lane->kernels) && r == 0; i++) {
		if (lane->kernels[i])
			r = LANE_CALL(lane, clReleaseKernel, lane->kernels[i]);
		lane->kernels[i] = NULL;
	}
	return r < 0 ? r : LANE_CALL(lane, clReleaseCommandQueue, lane->queue);
}

static int open_buffer(struct lane *lane, cl_mem *buffer, size_t size)
{
	return LANE_CREATE(lane, *buffer, clCreateBuffer, lane->context->handle, CL_MEM_READ_WRITE, size, NULL);
}

int lane_open(struct lane *lane, struct context *context, struct activity *activity)
{
	memset(lane, 0, sizeof *lane);
	lane->context = context;
	lane->activity = activity;
	if (open_queue(lane) < 0 || open_buffer(lane, &lane->receipt_buffer, sizeof lane->receipts) < 0 ||
	    open_buffer(lane, &lane->table_buffer, LANE_TABLE_BYTES) < 0 ||
	    open_buffer(lane, &lane->relay_buffer, LANE_RELAY_BYTES) < 0)
		return -EIO;
	return 0;
}

int lane_close(struct lane *lane)
{
	if (close_queue(lane) < 0 || LANE_CALL(lane, clReleaseMemObject, lane->receipt_buffer) < 0 ||
	    LANE_CALL(lane, clReleaseMemObject, lane->table_buffer) < 0 ||
	    LANE_CALL(lane, clReleaseMemObject, lane->relay_buffer) < 0)
		return -EIO;
	return 0;
}

int lane_renew(struct lane *lane)
{
	const int r = close_queue(lane);
	return r < 0 ? r : open_queue(lane);
}

cl_event *lane_next_event(struct lane *lane, const char *call)
{
	assert(lane->event_count < LANE_MOST_EVENTS);
	activity_enter_call(lane->activity, call);
	return &lane->events[lane->event_count];
}

int lane_track(struct lane *lane, const char *call, cl_command_type type, bool refusable, cl_int status)
{
	if (refusable && lane->first_use && opencl_lacks_resources(status)) {
		activity_leave_call(lane->activity);
		return -ENOMEM;
	}
	if (status == CL_SUCCESS)
		lane->commands[lane->event_count++] = (struct pending_command){ call, type };
	return context_check(lane->context, lane->activity, status);
}

static int check_event_status(struct lane *lane, uint32_t index)
{
	const char *call = lane->commands[index].call;
	cl_int status = CL_QUEUED;
	const int r = LANE_CALL(lane, clGetEventInfo, lane->events[index], CL_EVENT_COMMAND_EXECUTION_STATUS,
				sizeof status, &status, NULL);
	if (r < 0 || status == CL_COMPLETE)
		return r;
	/* Not CL_OUT_OF_RESOURCES, which is how NVIDIA reports a kernel that faulted. */
	if (lane->first_use && status == CL_MEM_OBJECT_ALLOCATION_FAILURE)
		return -ENOMEM;

	struct failure failure =
		status < 0 ? failure_make(CLASS_API_ERROR, call, "the command of %s was aborted with %s (%d)", call,
					  opencl_status_name(status), status)
			   : failure_make(CLASS_ORDERING, "event.complete",
					  "clWaitForEvents returned before the command of %s was complete", call);
	return context_break(lane->context, lane->activity, &failure);
}

static int check_event_type(struct lane *lane, uint32_t index)
{
	const struct pending_command *command = &lane->commands[index];
	cl_command_type type = 0;
	const int r =
		LANE_CALL(lane, clGetEventInfo, lane->events[index], CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
	if (r == 0 && type != command->type) {
		struct failure failure = failure_make(CLASS_CONFORMANCE, "event.type",
						      "the event of %s has the command type 0x%04x, not 0x%04x",
						      command->call, type, command->type);
		failure.expected = known(command->type);
		failure.actual = known(type);
		lane_report(lane, &failure);
	}
	return r;
}

/* Returns -EIO at once, and -ENOMEM when every event has been released. */
static int check_and_release_events(struct lane *lane)
{
	int refusal = 0;
	for (uint32_t i = 0; i < lane->event_count; i++) {
		/* Commands behind a refused one may be aborted with it. */
		if (refusal == 0)
			refusal = check_event_status(lane, i);
		if (refusal == -EIO || (lane->commands[i].type && check_event_type(lane, i) < 0) ||
		    LANE_CALL(lane, clReleaseEvent, lane->events[i]) < 0)
			return -EIO;
	}
	lane->event_count = 0;
	return refusal;
}

int lane_wait(struct lane *lane)
{
	if (lane->context->broken)
		return -EIO;
	if (lane->event_count == 0)
		return 0;

	activity_enter_call(lane->activity, "clWaitForEvents");
	const cl_int waited = clWaitForEvents(lane->event_count, lane->events);
	/* If a command was aborted, its own event tells more. */
	const bool aborted = waited == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
	int r = context_check(lane->context, lane->activity, aborted ? CL_SUCCESS : waited);
	if (r == 0)
		r = check_and_release_events(lane);
	if (r < 0 || !aborted)
		return r;
	activity_enter_call(lane->activity, "clWaitForEvents");
	return context_check(lane->context, lane->activity, waited);
}
