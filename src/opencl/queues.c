#include "opencl/queues.h"

#include <assert.h>
#include <errno.h>

#include "base/clock.h"

#define MIN_POLL_INTERVAL 50
#define MAX_POLL_INTERVAL MSEC

static int open_queue(struct queues *queues, enum queue queue)
{
	const struct context *context = queues->context;
	const cl_command_queue_properties mode = queue == QUEUE_UNORDERED && context->target->has_unordered_queues
							 ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
							 : 0;
	const cl_queue_properties properties[] = { CL_QUEUE_PROPERTIES, mode, 0 };
	if (!target_is_at_least(context->target, 2, 0))
		return QUEUES_CREATE(queues, queues->handles[queue], clCreateCommandQueue, context->handle,
				     context->target->handle, mode);
	return QUEUES_CREATE(queues, queues->handles[queue], clCreateCommandQueueWithProperties, context->handle,
			     context->target->handle, mode ? properties : NULL);
}

static int close_queues(struct queues *queues)
{
	int r = queues_wait(queues);
	for (size_t i = 0; i < COUNT_OF(queues->kernels) && r == 0; i++) {
		if (queues->kernels[i])
			r = QUEUES_CALL(queues, clReleaseKernel, queues->kernels[i]);
		queues->kernels[i] = NULL;
	}
	for (size_t i = 0; i < QUEUE_COUNT && r == 0; i++) {
		if (queues->handles[i])
			r = QUEUES_CALL(queues, clReleaseCommandQueue, queues->handles[i]);
		queues->handles[i] = NULL;
	}
	return r;
}

static int create_buffer(struct queues *queues, cl_mem *buffer, size_t size)
{
	return QUEUES_CREATE(queues, *buffer, clCreateBuffer, queues->context->handle, CL_MEM_READ_WRITE, size, NULL);
}

int queues_open(struct queues *queues, struct context *context, struct activity *activity)
{
	memset(queues, 0, sizeof *queues);
	queues->context = context;
	queues->activity = activity;
	if (open_queue(queues, QUEUE_MAIN) < 0 ||
	    create_buffer(queues, &queues->receipt_buffer, sizeof queues->receipts) < 0 ||
	    create_buffer(queues, &queues->table_buffer, QUEUES_TABLE_BYTES) < 0 ||
	    create_buffer(queues, &queues->staging_buffer, QUEUES_STAGING_BYTES) < 0)
		return -EIO;
	return 0;
}

int queues_close(struct queues *queues)
{
	if (close_queues(queues) < 0 || QUEUES_CALL(queues, clReleaseMemObject, queues->receipt_buffer) < 0 ||
	    QUEUES_CALL(queues, clReleaseMemObject, queues->table_buffer) < 0 ||
	    QUEUES_CALL(queues, clReleaseMemObject, queues->staging_buffer) < 0)
		return -EIO;
	return 0;
}

int queues_renew(struct queues *queues)
{
	const int r = close_queues(queues);
	return r < 0 ? r : open_queue(queues, QUEUE_MAIN);
}

int queues_select(struct queues *queues, enum queue queue)
{
	queues->next.queue = queue;
	return queues->handles[queue] ? 0 : open_queue(queues, queue);
}

int queues_flush(struct queues *queues, command_id command)
{
	return QUEUES_CALL(queues, clFlush, queues->handles[queues->commands[command - 1].queue]);
}

void queues_follow_event(struct queues *queues, cl_event event)
{
	assert(queues->next.wait_count < QUEUES_MAX_WAITS);
	queues->next.waits[queues->next.wait_count++] = event;
}

int queues_follow(struct queues *queues, command_id earlier)
{
	if (earlier == 0)
		return 0;
	queues_follow_event(queues, queues_event(queues, earlier));
	return queues->commands[earlier - 1].queue == queues->next.queue ? 0 : queues_flush(queues, earlier);
}

cl_event *queues_next_event(struct queues *queues, const char *call)
{
	assert(queues->event_count < QUEUES_MAX_EVENTS);
	activity_enter_call(queues->activity, call);
	queues->events[queues->event_count] = NULL;
	return queues->next.needs_no_event ? NULL : &queues->events[queues->event_count];
}

/* Some drivers return success and no event. A marker's event takes its place, so that the round can go on. */
static cl_int replace_missing_event(struct queues *queues, const char *call)
{
	struct failure failure = failure_make("event.missing", "%s succeeded and gave no event", call);
	queues_report(queues, &failure);
	const struct next_command *next = &queues->next;
	return clEnqueueMarkerWithWaitList(queues->handles[next->queue], next->wait_count,
					   next->wait_count ? next->waits : NULL,
					   queues_next_event(queues, "clEnqueueMarkerWithWaitList"));
}

int queues_track(struct queues *queues, const char *call, cl_command_type type, cl_int status)
{
	if (type == CL_COMMAND_NDRANGE_KERNEL)
		context_unlock_arguments();
	const bool has_event = status == CL_SUCCESS && !queues->next.needs_no_event;
	if (has_event && !queues->events[queues->event_count]) {
		status = replace_missing_event(queues, call);
		type = 0;
	}
	if (has_event && status == CL_SUCCESS)
		queues->commands[queues->event_count++] = (struct pending_command){ call, type, queues->next.queue };
	if (status == CL_SUCCESS && queues->next.queue == QUEUE_MAIN)
		queues->ends_without_event = !has_event;
	/* This also overwrites the wait list, which shows up a driver that has not copied it. */
	queues->next = (struct next_command){ 0 };

	/* Only a command on a new block may be refused. Those on the queue set's own buffers have no type. */
	const bool refused =
		queues->first_use && type && type != CL_COMMAND_SVM_UNMAP && opencl_lacks_resources(status);
	if (!refused && (status == CL_SUCCESS || status != queues->expected_error))
		return context_check(queues->context, queues->activity, status);
	activity_leave_call(queues->activity);
	return refused ? -ENOMEM : -EAGAIN;
}

/* Does not count as progress: otherwise a thread that polls a hung command would never be reported. */
int queues_status(struct queues *queues, command_id command, cl_int *status)
{
	activity_enter_call(queues->activity, "clGetEventInfo");
	const cl_int result = clGetEventInfo(queues_event(queues, command), CL_EVENT_COMMAND_EXECUTION_STATUS,
					     sizeof *status, status, NULL);
	if (result != CL_SUCCESS)
		return context_check(queues->context, queues->activity, result);
	activity_enter_call(queues->activity, "");
	return queues->context->broken ? -EIO : 0;
}

static int poll_last(struct queues *queues, uint64_t max_interval)
{
	cl_int status = CL_QUEUED;
	int r = queues_flush(queues, queues_last(queues));
	for (uint64_t interval = MIN_POLL_INTERVAL; r == 0; interval = smaller(2 * interval, max_interval)) {
		r = queues_status(queues, queues_last(queues), &status);
		if (status <= CL_COMPLETE)
			break;
		activity_enter_call(queues->activity, "clWaitForEvents");
		clock_sleep(interval);
	}
	return r;
}

int queues_poll(struct queues *queues)
{
	return poll_last(queues, MAX_POLL_INTERVAL);
}

int queues_poll_often(struct queues *queues)
{
	return poll_last(queues, MIN_POLL_INTERVAL);
}

static int check_event_status(struct queues *queues, uint32_t index)
{
	const char *call = queues->commands[index].call;
	cl_int status = CL_QUEUED;
	const int r = queues_status(queues, index + 1, &status);
	if (r < 0 || status == CL_COMPLETE)
		return r;
	/* Not CL_OUT_OF_RESOURCES, which is how NVIDIA reports a kernel that faulted. */
	if (queues->first_use && status == CL_MEM_OBJECT_ALLOCATION_FAILURE)
		return -ENOMEM;

	struct failure failure =
		status < 0 ? failure_make(call, "the command of %s was aborted with %s (%d)", call,
					  opencl_status_name(status), status)
			   : failure_make("event.complete",
					  "clWaitForEvents returned before the command of %s was complete", call);
	return context_break(queues->context, queues->activity, &failure);
}

static int check_event_type(struct queues *queues, uint32_t index)
{
	const struct pending_command *command = &queues->commands[index];
	cl_command_type type = 0;
	const int r = QUEUES_CALL(queues, clGetEventInfo, queues->events[index], CL_EVENT_COMMAND_TYPE, sizeof type,
				  &type, NULL);
	if (r == 0 && type != command->type) {
		struct failure failure =
			failure_make("event.type", "the event of %s has the command type 0x%04x, not 0x%04x",
				     command->call, type, command->type);
		failure.expected = known(command->type);
		failure.actual = known(type);
		queues_report(queues, &failure);
	}
	return r;
}

/* Returns -EIO at once, and -ENOMEM when every event has been released. */
static int check_and_release_events(struct queues *queues)
{
	int refusal = 0;
	for (uint32_t i = 0; i < queues->event_count; i++) {
		/* Commands behind a refused one may be aborted with it. */
		if (refusal == 0)
			refusal = check_event_status(queues, i);
		if (refusal == -EIO || (queues->commands[i].type && check_event_type(queues, i) < 0) ||
		    QUEUES_CALL(queues, clReleaseEvent, queues->events[i]) < 0)
			return -EIO;
	}
	queues->event_count = 0;
	return refusal;
}

int queues_await(struct queues *queues, command_id command)
{
	if (command == 0)
		return 0;
	const int r = QUEUES_CALL(queues, clWaitForEvents, 1, &queues->events[command - 1]);
	return r < 0 ? r : check_event_status(queues, command - 1);
}

int queues_wait(struct queues *queues)
{
	context_unlock_arguments();
	if (queues->context->broken ||
	    (queues->ends_without_event && QUEUES_ENQUEUE(queues, 0, clEnqueueMarkerWithWaitList) < 0))
		return -EIO;
	if (queues->event_count == 0)
		return 0;

	activity_enter_call(queues->activity, "clWaitForEvents");
	const cl_int waited = clWaitForEvents(queues->event_count, queues->events);
	/* If a command was aborted, its own event tells more. */
	const bool aborted = waited == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
	int r = context_check(queues->context, queues->activity, aborted ? CL_SUCCESS : waited);
	if (r == 0)
		r = check_and_release_events(queues);
	if (r < 0 || !aborted)
		return r;
	activity_enter_call(queues->activity, "clWaitForEvents");
	return context_check(queues->context, queues->activity, waited);
}
