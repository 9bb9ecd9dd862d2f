#define CALLS_THE_DRIVER
#include "opencl/trace/record_call.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "opencl/trace/arguments.h"
#include "opencl/trace/host_memory.h"
#include "opencl/trace/kernel_state.h"

/* The thread's state, while it is in the driver. */
static _Thread_local struct trace_thread *suspended;

static const enum trace_role roles[] = {
	[CALL_COMMAND] = ROLE_COMMAND,   [CALL_RECT] = ROLE_COMMAND,    [CALL_IMAGE] = ROLE_COMMAND,
	[CALL_MARKER] = ROLE_MARKER,     [CALL_BARRIER] = ROLE_BARRIER, [CALL_FLUSH] = ROLE_FLUSH,
	[CALL_FINISH] = ROLE_FINISH,     [CALL_WAIT] = ROLE_WAIT,       [CALL_USER_EVENT] = ROLE_USER_EVENT,
	[CALL_CALLBACK] = ROLE_CALLBACK,
};

static bool is_query(const struct call *call)
{
	return call->row->category >= CALL_QUERY && call->row->category <= CALL_POLL;
}

static bool makes_unordered_queue(const struct call *call)
{
	uint64_t flags = call_number(call, KIND_QUEUE_FLAGS);
	for (const cl_ulong *pair = call_pointer(call, KIND_PROPERTIES); pair && pair[0]; pair += 2)
		flags |= pair[0] == CL_QUEUE_PROPERTIES ? pair[1] : 0;
	return flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
}

/* `release` is room for a text that depends on the call. */
static struct declaration declare_result(const struct call *call, struct buffer *release)
{
	const uint32_t first = handle_find(call->arguments[0]);
	const uint64_t bytes = call_number(call, KIND_LENGTH);
	switch (call->row->result) {
	case KIND_CONTEXT:
		return (struct declaration){ "context", "cl_context $", .scope = SCOPE_PROCESS };
	case KIND_PROGRAM:
		return (struct declaration){ "program", "cl_program $", .scope = SCOPE_PROCESS };
	case KIND_QUEUE:
		return (struct declaration){ "queue", "cl_command_queue $", "clReleaseCommandQueue($);",
					     .is_unordered = makes_unordered_queue(call) };
	case KIND_KERNEL:
		return (struct declaration){ "kernel", "cl_kernel $", .release = "clReleaseKernel($);" };
	case KIND_EVENT:
		return (struct declaration){ "", "", .release = "clSetUserEventStatus($, CL_COMPLETE);" };
	case KIND_BUFFER:
		return (struct declaration){ "buffer", "cl_mem $", "clReleaseMemObject($);", .bytes = bytes };
	case KIND_COMMANDS:
		buffer_add(release, "$%u($);",
			   extension_function("clReleaseCommandBufferKHR", KIND_STATUS,
					      (enum kind[]){ KIND_COMMANDS, KIND_VOID }));
		return (struct declaration){ "commands", "void *$", .release = release->text };
	case KIND_MAPPING:
		buffer_add(release, "clEnqueueUnmapMemObject($%u, $%u, $, 0, NULL, NULL); clFinish($%u);", first,
			   handle_find(call->arguments[1]), first);
		return (struct declaration){ "mapped", "byte *$", .release = release->text };
	case KIND_USM:
		buffer_add(release, "$%u($%u, $);",
			   extension_function("clMemFreeINTEL", KIND_STATUS,
					      (enum kind[]){ KIND_CONTEXT, KIND_FREED, KIND_VOID }),
			   first);
		return (struct declaration){ "usm", "byte *$", release->text, .bytes = bytes };
	default:
		buffer_add(release, "clSVMFree($%u, $);", first);
		return (struct declaration){ "svm", "byte *$", release->text, .bytes = bytes };
	}
}

/* A buffer or a map may lie over memory that another object owns. */
static void find_storage(const struct call *call, uint32_t object)
{
	const cl_buffer_region *part = call_pointer(call, KIND_BUFFER_REGION);
	const cl_image_desc *image = call_pointer(call, KIND_IMAGE_DESCRIPTION);
	const uint64_t backing = call_number(call, KIND_BACKING);
	const uint64_t length = call_number(call, KIND_LENGTH);
	const uint64_t under = image ? (uintptr_t)image->buffer : call_number(call, KIND_BUFFER);
	struct extent storage = object_at(handle_find(under))->storage;
	if (part)
		storage = (struct extent){ storage.object, storage.offset + part->origin, part->size };
	else if (call->row->result == KIND_MAPPING)
		storage = (struct extent){ storage.object, storage.offset + call_number(call, KIND_TO_OFFSET), length };
	else if (backing && (call_number(call, KIND_MEM_FLAGS) & CL_MEM_USE_HOST_PTR))
		storage = region_extent(host_memory_find(backing, length), backing, length);
	if (storage.object)
		object_at(object)->storage = storage;
}

/* Turns the call into an assignment, whose status is then judged apart. */
static void assign_result(struct call *call, struct step_text *step)
{
	struct buffer release = { 0 };
	call->made = object_add(declare_result(call, &release));
	free(release.text);
	find_storage(call, call->made);
	buffer_add(&step->before, "`%u = %s;", call->made, step->call.text);
	step->call.length = 0;
	buffer_add(&step->call, call_find(call, KIND_STATUS_OUT) < 0 ? "status_of($%u)" : "status", call->made);
	if (call->row->result == KIND_EVENT) {
		step_token(step, TOKEN_EVENT, call->made);
		object_at(call->made)->related = call->made;
	}
	if (call_number(call, KIND_MEM_FLAGS) & CL_MEM_COPY_HOST_PTR)
		step_access(step, TOKEN_MODIFIES, object_at(call->made)->storage);
	if (call->row->result == KIND_KERNEL && call_find(call, KIND_LAUNCHED) >= 0)
		kernel_state_clone(handle_find(call->arguments[0]), call->made);
	if (call->row->result == KIND_COMMANDS)
		object_at(call->made)->related = handle_find(*(const uintptr_t *)call_pointer(call, KIND_QUEUES));
}

/* What is appended to a command buffer touches memory only when that is enqueued. */
static void postpone_accesses(uint32_t commands, uint32_t kernel, struct step_text *step)
{
	buffer_add(&reach_of(commands)->accesses, "%s", step->tokens.length ? step->tokens.text : "");
	step->tokens.length = 0;
	if (kernel)
		kernel_state_use(kernel, false, step);
	step_access(step, TOKEN_MODIFIES, (struct extent){ commands, 0, 1 });
}

/* A further reference is an object of its own, so that a program has both of its calls or neither. */
static void note_reference(const struct call *call, uint32_t object, struct step_text *step)
{
	const uint32_t newest = object_at(object)->reference;
	if (call->row->category != CALL_RETAIN) {
		step_token(step, TOKEN_ENDS, newest ? newest : object);
		object_at(object)->is_held &= newest != 0;
		const uint32_t older = object_at(newest)->reference;
		object_at(object)->reference = older;
		return;
	}
	char release[64];
	snprintf(release, sizeof release, "clRelease%s($%u);", call->row->name + strlen("clRetain"), object);
	const uint32_t reference = object_add((struct declaration){ "", "", .release = release });
	object_at(reference)->reference = newest;
	object_at(object)->reference = reference;
	step_token(step, TOKEN_MAKES, reference);
}

static void note_order_and_objects(const struct call *call, struct step_text *step)
{
	const enum call_class category = call->row->category;
	const uint32_t first = handle_find(call->arguments[0]);
	const uint32_t commands = handle_find(call_number(call, KIND_COMMANDS));
	const uint32_t kernel = handle_find(call_number(call, KIND_LAUNCHED));
	const enum trace_role role = roles[category];
	if (kernel && category == CALL_APPEND) {
		/* The kernel's own settings are read now, and not at each enqueue. */
		kernel_state_use(kernel, true, step);
		step_token(step, TOKEN_FORGETS, kernel);
	} else if (kernel) {
		kernel_state_use(kernel, category == CALL_COMMAND, step);
	}
	if (category == CALL_APPEND)
		postpone_accesses(commands, kernel, step);
	if (category == CALL_COMMAND && commands) {
		const struct buffer *accesses = &reach_of(commands)->accesses;
		buffer_add(&step->tokens, "%s", accesses->length ? accesses->text : "");
		step_access(step, TOKEN_READS, (struct extent){ commands, 0, 1 });
		regions_forget_views(0);
	}
	if (category == CALL_BUILD && call->row->result == KIND_STATUS)
		step_access(step, TOKEN_MODIFIES, (struct extent){ first, 0, 1 });
	if (category == CALL_RETAIN || category == CALL_RELEASE || category == CALL_END)
		note_reference(call, first, step);
	if (role >= ROLE_COMMAND && role <= ROLE_FINISH) {
		const uintptr_t *queues = call_pointer(call, KIND_QUEUES);
		step_token(step, TOKEN_QUEUE,
			   queues     ? handle_find(*queues)
			   : commands ? object_at(commands)->related
				      : first);
	}
	if (call_number(call, KIND_BLOCKING))
		step_token(step, TOKEN_BLOCKS, 0);
	step_token(step, TOKEN_ROLE, role);
}

/* Listing the devices is no part of any program. */
static bool has_begun(const struct call *call)
{
	const cl_device_id *devices = call_pointer(call, KIND_DEVICES);
	if (!recorder.platform && (devices || call_number(call, KIND_DEVICES_OUT)))
		clGetDeviceInfo(devices ? *devices : call_pointer(call, KIND_DEVICE), CL_DEVICE_PLATFORM,
				sizeof(cl_platform_id), &recorder.platform, NULL);
	return recorder.platform != NULL;
}

static void write_step(struct call *call)
{
	const struct call_row *row = call->row;
	struct step_text step = { 0 };
	if (row->category == CALL_BUILD)
		buffer_add(&step.before, "compiling(); ");
	if (row->is_extension)
		buffer_add(&step.call, "$%u(", extension_function(row->name, row->result, row->parameters));
	else
		buffer_add(&step.call, "%s(", row->name);
	arguments_write(call, &step);
	buffer_add(&step.call, ")");
	trace_thread->query.length = 0;
	if (is_query(call))
		buffer_add(&trace_thread->query, "%s", step.call.text);
	if (row->category == CALL_PROGRAM_QUERY)
		trace_thread->last_asked_program = handle_find(call->arguments[0]);
	if (row->category == CALL_POLL || row->category == CALL_PROGRAM_QUERY) {
		step_discard(&step);
		return;
	}
	note_order_and_objects(call, &step);
	if (row->result == KIND_VOID) {
		buffer_add(&step.before, "%s;", step.call.text);
		step.call.length = 0;
	} else if (row->result != KIND_STATUS) {
		assign_result(call, &step);
	}
	call->step = step_write(&step);
}

void record_call_begin(struct call *call)
{
	recorder_enter();
	if (has_begun(call))
		write_step(call);
	recorder_leave();
	suspended = trace_thread;
	trace_thread = NULL;
	errno = 0;
}

static cl_int status_of(const struct call *call, uint64_t result)
{
	const cl_int *status = call_pointer(call, KIND_STATUS_OUT);
	if (call->row->result == KIND_STATUS || call->row->result == KIND_VOID)
		return (cl_int)result;
	return status ? *status : result ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

/* The order of a program's kernels is the driver's choice, so they are picked by name. */
static void name_listed_objects(const struct call *call)
{
	const uintptr_t *devices = call_pointer(call, KIND_DEVICES_OUT);
	const uintptr_t *handles = devices ? devices : call_pointer(call, KIND_KERNELS_OUT);
	const cl_uint *count = call_pointer(call, KIND_COUNT_OUT);
	for (uint64_t i = 0; handles && i < (count ? *count : call_number(call, KIND_UINT)); i++) {
		const uint32_t object = object_add(
			devices ? (struct declaration){ "device", "cl_device_id $", .scope = SCOPE_PROCESS }
				: (struct declaration){ "kernel", "cl_kernel $", .release = "clReleaseKernel($);" });
		struct step_text step = { 0 };
		char name[128] = "";
		if (!devices)
			clGetKernelInfo(word_as_pointer(handles[i]), CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name,
					NULL);
		if (devices)
			buffer_add(&step.before, "`%u = $%u[%" PRIu64 "];", object, call->made, i);
		else
			buffer_add(&step.before, "`%u = kernel_named($%u, \"%s\");", object, call->made, name);
		step_write(&step);
		handle_bind(handles[i], object);
	}
}

/* If the driver gives a handle that is in use, that is the fault, and no later call can tell which object it means. */
static void bind_object(const struct call *call, uint64_t handle)
{
	const enum kind kind = call->row->result;
	const uint32_t holder = handle_find(handle);
	const bool is_in_use = object_at(holder)->is_held;
	handle_bind(handle, is_in_use ? 0 : call->made);
	object_at(call->made)->is_held = kind == KIND_KERNEL || kind == KIND_QUEUE || kind == KIND_BUFFER;
	if (!is_in_use)
		return;
	struct step_text step = { 0 };
	buffer_add(&step.before, "FORBID((void *)$%u == (void *)$%u);", call->made, holder);
	recorder_write(TRACE_SYMPTOM, " %c%u\t", TOKEN_STEP, step_write(&step));
}

static void bind_results(const struct call *call, uint64_t result)
{
	const enum kind kind = call->row->result;
	const uint64_t length = call_number(call, KIND_LENGTH);
	const cl_uint *point = call_pointer(call, KIND_POINT_OUT);
	if (kind == KIND_MEMORY || kind == KIND_USM || kind == KIND_MAPPING) {
		region_add(REGION_BLOCK, result, length, call->made);
		trace_thread->last_allocation = call->made;
		trace_thread->last_allocation_step = call->step;
		trace_thread->last_address = result;
	} else if (kind != KIND_STATUS && kind != KIND_VOID) {
		bind_object(call, result);
	} else if (call_number(call, KIND_MAPPED)) {
		region_add(REGION_MAP, call_number(call, KIND_MAPPED), length, call->made);
	} else if (call_number(call, KIND_FREE_NOTIFY)) {
		handle_bind(call_number(call, KIND_USER_DATA), call->made);
	} else if (point) {
		handle_bind(sync_point_key(call, *point), call->made);
	}
	if (call->event) {
		handle_bind(*(const uintptr_t *)call_pointer(call, KIND_EVENT_OUT), call->event);
		trace_thread->last_event = call->event;
	}
	name_listed_objects(call);
}

static void note_answer(const struct call *call)
{
	const void *index = call_pointer(call, KIND_INDEX_ANSWER);
	const void *answer = index ? index : call_pointer(call, KIND_ANSWER);
	const size_t *size = call_pointer(call, KIND_ANSWER_SIZE);
	const uint64_t room = index ? sizeof(cl_uint) : call_number(call, KIND_ROOM);
	trace_thread->answer = 0;
	trace_thread->answer_size = size ? *size : UINT64_MAX;
	if (answer)
		memcpy(&trace_thread->answer, answer,
		       smaller(sizeof(uint64_t), smaller(room, trace_thread->answer_size)));
}

static void note_outcome(struct call *call, uint64_t result)
{
	const cl_int status = status_of(call, result);
	struct step_text step = { 0 };
	if (!call->step && status != CL_SUCCESS && trace_thread->query.length) {
		buffer_add(&step.call, "%s", trace_thread->query.text);
		call->step = step_write(&step);
	}
	if (status == CL_SUCCESS && is_query(call))
		note_answer(call);
	if (!call->step)
		return;
	step_token(&step, TOKEN_RETURNED, 0);
	if (status == CL_SUCCESS) {
		bind_results(call, result);
	} else {
		step_token(&step, TOKEN_FAILED, (uint32_t)-status);
		trace_thread->last_refused = call->step;
		trace_thread->query.length = 0;
	}
	if (call->row->result != KIND_VOID)
		trace_thread->last_call = call->step;
	if (call_find(call, KIND_LAUNCHED) >= 0)
		trace_thread->last_launch =
			status == CL_SUCCESS && call->row->category == CALL_COMMAND ? call->step : 0;
	step_amend(call->step, &step);
}

void record_call_end(struct call *call, uint64_t result)
{
	const int saved = errno;
	trace_thread = suspended;
	recorder_enter();
	note_outcome(call, result);
	recorder_leave();
	errno = saved;
}
