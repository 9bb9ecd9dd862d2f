#include "opencl/lane.h"

#include <assert.h>
#include <errno.h>

#include "base/clock.h"
#include "base/text.h"

#define SHORTEST_DOZE 50
#define LONGEST_DOZE MSEC

static int open_queue(struct lane *lane, enum queue queue)
{
	const struct context *context = lane->context;
	const cl_command_queue_properties mode = queue == QUEUE_UNORDERED && context->target->has_unordered_queues
							 ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
							 : 0;
	const cl_queue_properties properties[] = { CL_QUEUE_PROPERTIES, mode, 0 };
	if (!target_is_at_least(context->target, 2, 0))
		return LANE_CREATE(lane, lane->queues[queue], clCreateCommandQueue, context->handle,
				   context->target->handle, mode);
	return LANE_CREATE(lane, lane->queues[queue], clCreateCommandQueueWithProperties, context->handle,
			   context->target->handle, mode ? properties : NULL);
}

static int close_queues(struct lane *lane)
{
	int r = lane_wait(lane);
	for (size_t i = 0; i < COUNT_OF(lane->kernels) && r == 0; i++) {
		if (lane->kernels[i])
			r = LANE_CALL(lane, clReleaseKernel, lane->kernels[i]);
		lane->kernels[i] = NULL;
	}
	for (size_t i = 0; i < QUEUE_COUNT && r == 0; i++) {
		if (lane->queues[i])
			r = LANE_CALL(lane, clReleaseCommandQueue, lane->queues[i]);
		lane->queues[i] = NULL;
	}
	return r;
}

static int create_buffer(struct lane *lane, cl_mem *buffer, size_t size)
{
	return LANE_CREATE(lane, *buffer, clCreateBuffer, lane->context->handle, CL_MEM_READ_WRITE, size, NULL);
}

int lane_open(struct lane *lane, struct context *context, struct activity *activity)
{
	memset(lane, 0, sizeof *lane);
	lane->context = context;
	lane->activity = activity;
	if (open_queue(lane, QUEUE_MAIN) < 0 || create_buffer(lane, &lane->receipt_buffer, sizeof lane->receipts) < 0 ||
	    create_buffer(lane, &lane->table_buffer, LANE_TABLE_BYTES) < 0 ||
	    create_buffer(lane, &lane->relay_buffer, LANE_RELAY_BYTES) < 0)
		return -EIO;
	return 0;
}

int lane_close(struct lane *lane)
{
	if (close_queues(lane) < 0 || LANE_CALL(lane, clReleaseMemObject, lane->receipt_buffer) < 0 ||
	    LANE_CALL(lane, clReleaseMemObject, lane->table_buffer) < 0 ||
	    LANE_CALL(lane, clReleaseMemObject, lane->relay_buffer) < 0)
		return -EIO;
	return 0;
}

int lane_renew(struct lane *lane)
{
	const int r = close_queues(lane);
	return r < 0 ? r : open_queue(lane, QUEUE_MAIN);
}

int lane_aim(struct lane *lane, enum queue queue)
{
	lane->aim.queue = queue;
	return lane->queues[queue] ? 0 : open_queue(lane, queue);
}

int lane_flush(struct lane *lane, ticket command)
{
	return LANE_CALL(lane, clFlush, lane->queues[lane->commands[command - 1].queue]);
}

void lane_follow_event(struct lane *lane, cl_event event)
{
	assert(lane->aim.wait_count < LANE_MOST_WAITS);
	lane->aim.waits[lane->aim.wait_count++] = event;
}

int lane_follow(struct lane *lane, ticket earlier)
{
	if (earlier == 0)
		return 0;
	lane_follow_event(lane, lane_event(lane, earlier));
	return lane->commands[earlier - 1].queue == lane->aim.queue ? 0 : lane_flush(lane, earlier);
}

cl_event *lane_next_event(struct lane *lane, const char *call)
{
	assert(lane->event_count < LANE_MOST_EVENTS);
	activity_enter_call(lane->activity, call);
	lane->events[lane->event_count] = NULL;
	return lane->aim.needs_no_event ? NULL : &lane->events[lane->event_count];
}

/* A marker in the command's place lets the round go on. */
static cl_int make_up_for_missing_event(struct lane *lane, const char *call)
{
	struct failure failure =
		failure_make(CLASS_CONFORMANCE, "event.missing", "%s succeeded and gave no event", call);
	lane_report(lane, &failure);
	const struct aim *aim = &lane->aim;
	return clEnqueueMarkerWithWaitList(lane->queues[aim->queue], aim->wait_count,
					   aim->wait_count ? aim->waits : NULL,
					   lane_next_event(lane, "clEnqueueMarkerWithWaitList"));
}

int lane_track(struct lane *lane, const char *call, cl_command_type type, cl_int status)
{
	const bool has_event = status == CL_SUCCESS && !lane->aim.needs_no_event;
	if (has_event && !lane->events[lane->event_count]) {
		status = make_up_for_missing_event(lane, call);
		type = 0;
	}
	if (has_event && status == CL_SUCCESS)
		lane->commands[lane->event_count++] = (struct pending_command){ call, type, lane->aim.queue };
	if (status == CL_SUCCESS && lane->aim.queue == QUEUE_MAIN)
		lane->ends_without_event = !has_event;
	/* That also overwrites the wait list, which the driver must have copied. */
	lane->aim = (struct aim){ 0 };

	/* The commands on our own buffers have no type, and are no block's first use. */
	const bool refused = lane->first_use && type && type != CL_COMMAND_SVM_UNMAP && opencl_lacks_resources(status);
	if (!refused && (status == CL_SUCCESS || status != lane->expected_error))
		return context_check(lane->context, lane->activity, status);
	activity_leave_call(lane->activity);
	return refused ? -ENOMEM : -EAGAIN;
}

/* Looking is no progress, or a thread that polls could never be seen to hang. */
int lane_status(struct lane *lane, ticket command, cl_int *status)
{
	activity_enter_call(lane->activity, "clGetEventInfo");
	const cl_int result = clGetEventInfo(lane_event(lane, command), CL_EVENT_COMMAND_EXECUTION_STATUS,
					     sizeof *status, status, NULL);
	if (result != CL_SUCCESS)
		return context_check(lane->context, lane->activity, result);
	activity_enter_call(lane->activity, "");
	return lane->context->broken ? -EIO : 0;
}

int lane_doze(struct lane *lane)
{
	cl_int status = CL_QUEUED;
	int r = lane_flush(lane, lane_last(lane));
	for (uint64_t nap = SHORTEST_DOZE; r == 0; nap = smaller(2 * nap, LONGEST_DOZE)) {
		r = lane_status(lane, lane_last(lane), &status);
		if (status <= CL_COMPLETE)
			break;
		activity_enter_call(lane->activity, "clWaitForEvents");
		clock_sleep(nap);
	}
	return r;
}

static int check_event_status(struct lane *lane, uint32_t index)
{
	const char *call = lane->commands[index].call;
	cl_int status = CL_QUEUED;
	const int r = lane_status(lane, index + 1, &status);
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

int lane_await(struct lane *lane, ticket command)
{
	if (command == 0)
		return 0;
	const int r = LANE_CALL(lane, clWaitForEvents, 1, &lane->events[command - 1]);
	return r < 0 ? r : check_event_status(lane, command - 1);
}

int lane_wait(struct lane *lane)
{
	if (lane->context->broken ||
	    (lane->ends_without_event && LANE_ENQUEUE(lane, 0, clEnqueueMarkerWithWaitList) < 0))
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
