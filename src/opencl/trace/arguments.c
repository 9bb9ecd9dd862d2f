#define CALLS_THE_DRIVER
#include "opencl/trace/arguments.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/pattern.h"
#include "opencl/trace/constants.h"
#include "opencl/trace/host_memory.h"
#include "opencl/trace/kernel_state.h"

/* The argument that is being written. */
struct argument {
	struct call *call;
	struct step_text *step;
	struct buffer *out;
	enum kind kind;
	uint64_t word;
	const void *pointer;
	uint64_t count; /* the last COUNT before it */
};

/* Texts are found by their contents, under keys that no handle can have. */
static uint64_t key_of_text(const char *text, size_t length)
{
	uint64_t key = length;
	for (size_t i = 0; i < length; i++)
		key = stream_word(key, (uint8_t)text[i]);
	return key | UINT64_C(1) << 63;
}

uint32_t extension_function(const char *name, enum kind result, const enum kind *parameters)
{
	const uint64_t key = key_of_text(name, strlen(name));
	if (handle_find(key))
		return handle_find(key);
	struct step_text texts = { 0 };
	buffer_add(&texts.call, "%s_", name);
	buffer_add(&texts.after, "%s (CL_API_CALL *$)(", kind_type_name(result));
	for (size_t i = 0; parameters[i]; i++)
		buffer_add(&texts.after, "%s%s", kind_type_name(parameters[i]), parameters[i + 1] ? ", " : ")");
	const uint32_t object =
		object_add((struct declaration){ texts.call.text, texts.after.text, .scope = SCOPE_PROCESS });
	step_discard(&texts);
	buffer_add(&texts.before, "`%u = extension(\"%s\");", object, name);
	step_write(&texts);
	handle_bind(key, object);
	return object;
}

static uint32_t text_object(const char *text, size_t length)
{
	const uint64_t key = key_of_text(text, length);
	if (!handle_find(key)) {
		struct buffer declaration = { 0 };
		buffer_add(&declaration, "const char $[] =%c", MARK_EVENTS);
		buffer_add_string(&declaration, text, length, true);
		handle_bind(key,
			    object_add((struct declaration){ "source", declaration.text, .scope = SCOPE_PROCESS }));
		free(declaration.text);
	}
	return handle_find(key);
}

/* The program numbers the devices as they come up, from the one that it is told to use. */
static uint32_t device_object(uint64_t handle)
{
	static uint32_t count;
	if (!handle_find(handle)) {
		const uint32_t object =
			object_add((struct declaration){ "device", "cl_device_id $", .scope = SCOPE_PROCESS });
		struct step_text step = { 0 };
		buffer_add(&step.before, "`%u = device_at(%u);", object, count++);
		step_write(&step);
		handle_bind(handle, object);
	}
	return handle_find(handle);
}

uint32_t callback_object(uint64_t user_data)
{
	const uint32_t known = handle_find(user_data);
	if (object_at(known)->is_announced) {
		object_at(known)->is_announced = false;
		return known;
	}
	return trace_thread->last_callback =
		       object_add((struct declaration){ "callback", "struct callback *$", .scope = SCOPE_LAP });
}

static void write_unknown(const struct argument *argument)
{
	buffer_add(argument->out, "NULL");
	step_token(argument->step, TOKEN_IMPOSSIBLE, 0);
}

static void write_handle(const struct argument *argument, enum kind kind, uint64_t handle)
{
	const uint32_t object = handle && kind == KIND_DEVICE ? device_object(handle) : handle_find(handle);
	if (object)
		buffer_add(argument->out, "$%u", object);
	else if (handle)
		write_unknown(argument);
	else
		buffer_add(argument->out, "NULL");
	/* Building a program counts as changing it. */
	if (kind == KIND_PROGRAM)
		step_access(argument->step, TOKEN_READS, (struct extent){ object, 0, 1 });
}

static void write_handles(const struct argument *argument, enum kind kind)
{
	buffer_add(argument->out, "(%s[]){ ", kind_type_name(kind));
	for (uint64_t i = 0; i < argument->count; i++) {
		buffer_add(argument->out, "%s", i ? ", " : "");
		write_handle(argument, kind, ((const uintptr_t *)argument->pointer)[i]);
	}
	buffer_add(argument->out, " }");
}

static void write_sizes(const struct argument *argument, uint64_t count)
{
	buffer_add(argument->out, "(size_t[]){ %s", count ? "" : "0");
	for (uint64_t i = 0; i < count; i++)
		buffer_add(argument->out, "%s%zu", i ? ", " : "", ((const size_t *)argument->pointer)[i]);
	buffer_add(argument->out, " }");
}

/* A list of partitions ends at its first zero, and any other at a name that is zero. */
static void write_properties(const struct argument *argument, const char *type, size_t stride)
{
	const uint64_t *words = argument->pointer;
	buffer_add(argument->out, "(%s[]){ ", type);
	for (size_t i = 0; i % stride || words[i]; i++) {
		if (i % 2 == 0 && constant_name(words[i]))
			buffer_add(argument->out, "%s", constant_name(words[i]));
		else if (i % 2 && words[i - 1] == CL_QUEUE_PROPERTIES)
			constant_write(argument->out, KIND_QUEUE_FLAGS, words[i]);
		else
			write_word(argument->out, words[i]);
		buffer_add(argument->out, ", ");
	}
	buffer_add(argument->out, stride == 1 ? "0, 0 }" : "0 }");
}

static void write_sources(const struct argument *argument)
{
	const char *const *texts = argument->pointer;
	const size_t *lengths = call_pointer(argument->call, KIND_SOURCE_LENGTHS);
	buffer_add(argument->out, "(const char *[]){ ");
	for (uint64_t i = 0; i < argument->count; i++)
		buffer_add(argument->out, "%s$%u", i ? ", " : "",
			   text_object(texts[i], lengths && lengths[i] ? lengths[i] : strlen(texts[i])));
	buffer_add(argument->out, " }");
}

/* A binary suits only one driver, so the program asks for its own, of the program that the thread asked last. */
static void write_binaries(const struct argument *argument)
{
	const bool gives_sizes = argument->kind == KIND_SIZES;
	const uintptr_t *devices = call_pointer(argument->call, KIND_DEVICES);
	const uint32_t program = trace_thread->last_asked_program;
	if (!program)
		return write_unknown(argument);
	step_access(argument->step, TOKEN_READS, (struct extent){ program, 0, 1 });
	buffer_add(argument->out, gives_sizes ? "(size_t[]){ " : "(const byte *[]){ ");
	for (uint64_t i = 0; i < argument->count; i++)
		buffer_add(argument->out, "%sbinary_of($%u, $%u).%s", i ? ", " : "", program, handle_find(devices[i]),
			   gives_sizes ? "size" : "bytes");
	buffer_add(argument->out, " }");
}

/* How far a rectangle or a row of an image reaches into the host's memory. */
static uint64_t host_length(const struct call *call)
{
	if (call->row->category == CALL_IMAGE) {
		size_t element = 0;
		clGetImageInfo(word_as_pointer(call->arguments[1]), CL_IMAGE_ELEMENT_SIZE, sizeof element, &element,
			       NULL);
		return element * *(const size_t *)word_as_pointer(call->arguments[4]);
	}
	if (call->row->category != CALL_RECT)
		return call_number(call, KIND_LENGTH);
	const size_t *origin = word_as_pointer(call->arguments[4]);
	const size_t *size = word_as_pointer(call->arguments[5]);
	const uint64_t row = call->arguments[8] ? call->arguments[8] : size[0];
	const uint64_t slice = call->arguments[9] ? call->arguments[9] : size[1] * row;
	return (origin[2] + size[2] - 1) * slice + (origin[1] + size[1] - 1) * row + origin[0] + size[0];
}

/* A command that is no plain copy is taken to mix up all that it reads, and to leave gaps in what it writes. */
static void note_transfer(const struct argument *argument, struct extent extent, bool writes)
{
	const bool is_plain = argument->call->row->category == CALL_COMMAND;
	if (writes)
		regions_forget_views(extent.object);
	if (writes)
		step_access(argument->step, is_plain ? TOKEN_OVERWRITES : TOKEN_MODIFIES, extent);
	else
		step_access(argument->step, is_plain ? TOKEN_MAPS : TOKEN_READS, extent);
}

static void write_transfer_end(const struct argument *argument)
{
	const uint64_t length = host_length(argument->call);
	const bool has_gaps = argument->call->row->category == CALL_RECT;
	const struct region *region = argument->kind == KIND_TO && !has_gaps
					      ? host_memory_destination(argument->word, length)
					      : host_memory_source(argument->word, length);
	region_write_pointer(argument->out, region, argument->word);
	note_transfer(argument, region_extent(region, argument->word, length), argument->kind == KIND_TO);
	/* A buffer's map exists only under its own name, but one of SVM is a state that the command may rely on. */
	const struct region *map = region_find(REGION_MAP, argument->word, length);
	if (map)
		step_token(argument->step, TOKEN_USES, map->object);
}

static void write_buffer_end(const struct argument *argument)
{
	const bool writes = argument->kind == KIND_TO_BUFFER;
	struct extent extent = object_at(handle_find(argument->word))->storage;
	if (argument->call->row->category == CALL_COMMAND) {
		extent.offset += call_number(argument->call, writes ? KIND_TO_OFFSET : KIND_FROM_OFFSET);
		extent.length = call_number(argument->call, KIND_LENGTH);
	}
	write_handle(argument, KIND_BUFFER, argument->word);
	note_transfer(argument, extent, writes);
}

static void write_pointer(const struct argument *argument, uint64_t address)
{
	const struct region *region = region_of_word(address);
	if (region)
		region_write_pointer(argument->out, region, address);
	else if (address && argument->call->row->category == CALL_QUERY)
		buffer_add(argument->out, "\"foreign memory\"");
	else if (address)
		write_unknown(argument);
	else
		buffer_add(argument->out, "NULL");
}

static void write_pointers(const struct argument *argument, const char *type)
{
	buffer_add(argument->out, "(%s[]){ ", type);
	for (uint64_t i = 0; i < argument->count; i++) {
		buffer_add(argument->out, "%s", i ? ", " : "");
		write_pointer(argument, ((const uintptr_t *)argument->pointer)[i]);
	}
	buffer_add(argument->out, " }");
}

/* Before the call, since another thread may be given the address before it returns. */
static void end_block(struct step_text *step, uint64_t address, enum trace_token token)
{
	struct region *region = region_starting_at(REGION_BLOCK, address);
	if (!region)
		return;
	step_token(step, token, region->object);
	regions_forget_views(region->object);
	region_remove(region);
}

/* The program's callback frees nothing, so with one the blocks last until the end of the lap. */
static void write_freed_list(const struct argument *argument)
{
	struct step_text *step = argument->step;
	const bool has_callback = call_number(argument->call, KIND_FREE_NOTIFY);
	if (has_callback) {
		const uint32_t callback = argument->call->made =
			callback_object(call_number(argument->call, KIND_USER_DATA));
		struct argument list = *argument;
		list.out = &step->before;
		buffer_add(&step->before, "`%u = free_callback($%u, %" PRIu64 ", ", callback,
			   handle_find(argument->call->arguments[0]), argument->count);
		write_pointers(&list, "void *");
		const struct extent watched = object_at(callback)->storage;
		if (watched.length)
			buffer_add(&step->before, ", $%u + %" PRIu64 ");", watched.object, watched.offset);
		else
			buffer_add(&step->before, ", NULL);");
		buffer_add(argument->out, "$%u->given", callback);
		buffer_add(&step->after, "reuse_array($%u);", callback);
	} else {
		write_pointers(argument, "void *");
	}
	for (uint64_t i = 0; i < argument->count; i++)
		end_block(step, ((const uintptr_t *)argument->pointer)[i], has_callback ? TOKEN_USES : TOKEN_MAY_END);
}

/* A callback that is given a user event is taken to set it. */
static void write_event_callback(const struct argument *argument)
{
	const uint64_t user_data = call_number(argument->call, KIND_USER_DATA);
	const uint32_t known = handle_find(user_data);
	const uint32_t gate = known && object_at(known)->related == known ? known : 0;
	const uint32_t callback = argument->call->made = callback_object(0);
	object_at(callback)->related = handle_find(argument->call->arguments[0]);
	step_token(argument->step, TOKEN_WAITS, object_at(callback)->related);
	buffer_add(&argument->step->before, gate ? "`%u = event_callback($%u);" : "`%u = event_callback(NULL);",
		   callback, gate);
	if (gate)
		step_token(argument->step, TOKEN_ENDS, gate);
	else
		handle_bind(user_data, callback);
	buffer_add(argument->out, "on_event");
}

static void write_map(const struct argument *argument)
{
	struct buffer release = { 0 };
	struct argument in_release = *argument;
	in_release.out = &release;
	const uint32_t queue = handle_find(argument->call->arguments[0]);
	buffer_add(&release, "clEnqueueSVMUnmap($%u, ", queue);
	write_pointer(&in_release, argument->word);
	buffer_add(&release, ", 0, NULL, NULL); clFinish($%u);", queue);
	argument->call->made = object_add((struct declaration){ "map", "", release.text, .scope = SCOPE_LAP });
	free(release.text);
	step_token(argument->step, TOKEN_MAKES, argument->call->made);
	write_pointer(argument, argument->word);
}

static void write_unmap(const struct argument *argument)
{
	const bool is_of_buffer = call_find(argument->call, KIND_BUFFER) >= 0;
	struct region *map = region_starting_at(is_of_buffer ? REGION_BLOCK : REGION_MAP, argument->word);
	if (!map) {
		write_unknown(argument);
		return;
	}
	step_token(argument->step, TOKEN_ENDS, map->object);
	if (is_of_buffer)
		region_write_pointer(argument->out, map, argument->word);
	else
		write_pointer(argument, argument->word);
	region_remove(map);
}

static void write_backing(const struct argument *argument)
{
	const uint64_t length = call_number(argument->call, KIND_LENGTH);
	const struct region *region = host_memory_source(argument->word, length);
	region_write_pointer(argument->out, region, argument->word);
	/* A driver may take a copy of plain memory now. */
	step_access(argument->step, TOKEN_READS, region_extent(region, argument->word, length));
}

static void write_waits(const struct argument *argument)
{
	const uint64_t count = call_number(argument->call, KIND_WAIT_COUNT);
	const uintptr_t *events = argument->pointer;
	if (!count != !events) {
		buffer_add(argument->out, "%" PRIu64 ", %s, NULL", count, events ? "(cl_event[]){ NULL }" : "NULL");
		return;
	}
	buffer_add(argument->out, "%c", MARK_EVENTS);
	for (uint64_t i = 0; i < count; i++)
		step_token(argument->step, handle_find(events[i]) ? TOKEN_WAITS : TOKEN_IMPOSSIBLE,
			   handle_find(events[i]));
	if (call_number(argument->call, KIND_EVENT_OUT)) {
		argument->call->event = object_add((struct declaration){ "", "", .scope = SCOPE_LAP });
		step_token(argument->step, TOKEN_EVENT, argument->call->event);
	}
}

static void write_points(const struct argument *argument)
{
	buffer_add(argument->out, "(cl_uint[]){ %s", argument->count ? "" : "0");
	for (uint64_t i = 0; i < argument->count; i++)
		buffer_add(argument->out, "%s$%u", i ? ", " : "",
			   handle_find(sync_point_key(argument->call, ((const cl_uint *)argument->pointer)[i])));
	buffer_add(argument->out, " }");
}

static void write_output(const struct argument *argument, struct declaration declaration, const char *format_name)
{
	argument->call->made = object_add(declaration);
	buffer_add(&argument->step->before, "`%u%s;", argument->call->made,
		   declaration.scope == SCOPE_LAP ? " = { 0 }" : "[0] = NULL");
	buffer_add(argument->out, "%s$%u", format_name, argument->call->made);
}

static void write_image(const struct argument *argument)
{
	const cl_image_format *format = argument->pointer;
	const cl_image_desc *image = argument->pointer;
	if (argument->kind == KIND_IMAGE_FORMAT) {
		buffer_add(argument->out, "&(cl_image_format){ 0x%x, 0x%x }", format->image_channel_order,
			   format->image_channel_data_type);
	} else if (image->image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
		buffer_add(argument->out, "&(cl_image_desc){ CL_MEM_OBJECT_IMAGE1D_BUFFER, %zu, .buffer = $%u }",
			   image->image_width, handle_find((uintptr_t)image->buffer));
	} else {
		write_unknown(argument);
	}
}

/* Pointers that need only a fixed text. */
static const char *const fixed_texts[] = {
	[KIND_CONTEXT_PROPERTIES] = "(cl_context_properties[]){ CL_CONTEXT_PLATFORM, (size_t)platform, 0 }",
	[KIND_PLATFORM] = "platform",
	[KIND_SOURCE_LENGTHS] = "NULL",
	[KIND_MUTABLE_OUT] = "NULL",
	[KIND_CONTEXT_NOTIFY] = "NULL",
	[KIND_PROGRAM_NOTIFY] = "NULL",
	[KIND_FREE_NOTIFY] = "on_free",
	[KIND_STATUSES_OUT] = "NULL",
	[KIND_COUNT_OUT] = "&(cl_uint){ 0 }",
	[KIND_ANSWER] = "answer",
	[KIND_ANSWER_SIZE] = "&answer_size",
	[KIND_INDEX_ANSWER] = "(cl_uint *)answer",
	[KIND_KERNELS_OUT] = NULL,
};

/* For a pointer or a handle that is not NULL. */
static void write_indirect(const struct argument *argument)
{
	switch (argument->kind) {
	case KIND_SIZES:
	case KIND_TRIPLE:
		if (call_find(argument->call, KIND_BINARIES) >= 0)
			return write_binaries(argument);
		return write_sizes(argument, argument->kind == KIND_TRIPLE ? 3 : smaller(argument->count, 4096));
	case KIND_TEXT:
		return buffer_add_string(argument->out, argument->pointer, strlen(argument->pointer), false);
	case KIND_PROPERTIES:
		return write_properties(argument, "cl_ulong", 2);
	case KIND_PARTITION:
		return write_properties(argument, "cl_device_partition_property", 1);
	case KIND_DEVICES:
		return write_handles(argument, KIND_DEVICE);
	case KIND_PROGRAMS:
		return write_handles(argument, KIND_PROGRAM);
	case KIND_BUFFERS:
		return write_handles(argument, KIND_BUFFER);
	case KIND_QUEUES:
		return write_handles(argument, KIND_QUEUE);
	case KIND_FROM_BUFFER:
	case KIND_TO_BUFFER:
		return write_buffer_end(argument);
	case KIND_POINTER:
		return write_pointer(argument, argument->word);
	case KIND_POINTERS:
		return write_pointers(argument, "const void *");
	case KIND_TO:
	case KIND_FROM:
		return write_transfer_end(argument);
	case KIND_BACKING:
		return write_backing(argument);
	case KIND_MAPPED:
		return write_map(argument);
	case KIND_UNMAPPED:
		return write_unmap(argument);
	case KIND_FREED:
		write_pointer(argument, argument->word);
		return end_block(argument->step, argument->word, TOKEN_ENDS);
	case KIND_FREED_LIST:
		return write_freed_list(argument);
	case KIND_BUFFER_REGION:
		return buffer_add(argument->out, "&(cl_buffer_region){ %zu, %zu }",
				  ((const cl_buffer_region *)argument->pointer)->origin,
				  ((const cl_buffer_region *)argument->pointer)->size);
	case KIND_IMAGE_FORMAT:
	case KIND_IMAGE_DESCRIPTION:
		return write_image(argument);
	case KIND_PATTERN:
		write_value(argument->out, argument->pointer, call_number(argument->call, KIND_VALUE_SIZE));
		return;
	case KIND_SOURCES:
		return write_sources(argument);
	case KIND_BINARIES:
		return write_binaries(argument);
	case KIND_POINTS:
		return write_points(argument);
	case KIND_POINT_OUT:
		return write_output(argument, (struct declaration){ "point", "cl_uint $", .scope = SCOPE_LAP }, "&");
	case KIND_DEVICES_OUT:
		return write_output(
			argument, (struct declaration){ "parts", "cl_device_id $[1024]", .scope = SCOPE_PROCESS }, "");
	case KIND_KERNELS_OUT:
		return write_output(argument, (struct declaration){ "kernels", "cl_kernel $[256]", .scope = SCOPE_LAP },
				    "");
	case KIND_EVENT_NOTIFY:
		return write_event_callback(argument);
	case KIND_USER_DATA:
		return buffer_add(argument->out, argument->call->made ? "$%u" : "NULL", argument->call->made);
	default:
		return write_handle(argument, argument->kind, argument->word);
	}
}

static void write_argument(const struct argument *argument)
{
	const enum kind kind = argument->kind;
	if (kind < KIND_SIZES)
		constant_write(argument->out, kind, argument->word);
	else if (kind == KIND_WAIT_LIST)
		write_waits(argument);
	else if (kind == KIND_ARGUMENT || kind == KIND_POINTER_ARGUMENT || kind == KIND_EXEC_INFO)
		kernel_state_set(argument->call, kind, argument->step);
	else if (kind == KIND_STATUS_OUT)
		buffer_add(argument->out, "&status");
	else if (!argument->word && (kind != KIND_USER_DATA || !argument->call->made))
		buffer_add(argument->out, "NULL");
	else if (fixed_texts[smaller(kind, KIND_KERNELS_OUT)])
		buffer_add(argument->out, "%s", fixed_texts[kind]);
	else
		write_indirect(argument);
}

void arguments_write(struct call *call, struct step_text *step)
{
	struct argument argument = { call, step, &step->call, .count = 0 };
	for (size_t i = 0, written = 0; call->row->parameters[i]; i++) {
		argument.kind = call->row->parameters[i];
		argument.word = call->arguments[i];
		argument.pointer = word_as_pointer(argument.word);
		if (argument.kind == KIND_COUNT)
			argument.count = argument.word;
		/* These go with the wait list. */
		if (argument.kind == KIND_WAIT_COUNT || argument.kind == KIND_EVENT_OUT)
			continue;
		buffer_add(argument.out, "%s", written++ ? ", " : "");
		write_argument(&argument);
	}
}
