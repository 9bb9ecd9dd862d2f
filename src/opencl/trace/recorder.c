#include "opencl/trace/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/heap.h"
#include "opencl/trace/trace.h"

_Thread_local struct trace_thread *trace_thread;
struct recorder recorder = { .lock = PTHREAD_MUTEX_INITIALIZER, .file = -1 };

static char *make_room(struct buffer *buffer, size_t more)
{
	if (buffer->length + more >= buffer->room) {
		buffer->room = 2 * (buffer->length + more) + 256;
		buffer->text = heap_resize(buffer->text, buffer->room, 1);
	}
	return buffer->text + buffer->length;
}

static void add_formatted(struct buffer *buffer, const char *format, va_list arguments)
{
	for (size_t needed = 0;;) {
		va_list copy;
		va_copy(copy, arguments);
		char *end = make_room(buffer, needed);
		needed = (size_t)vsnprintf(end, buffer->room - buffer->length, format, copy);
		va_end(copy);
		if (buffer->length + needed < buffer->room) {
			buffer->length += needed;
			return;
		}
	}
}

void buffer_add(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	add_formatted(buffer, format, arguments);
	va_end(arguments);
}

void buffer_add_string(struct buffer *buffer, const char *text, size_t length, bool breaks_lines)
{
	buffer_add(buffer, "\"");
	for (size_t i = 0; i < length; i++) {
		const uint8_t letter = (uint8_t)text[i];
		const bool is_mark = letter == MARK_NAME || letter == MARK_DECLARE || letter == MARK_EVENTS;
		if (letter == '\n' && breaks_lines && i + 1 < length)
			buffer_add(buffer, "\\n\"%c\"", MARK_EVENTS);
		else if (letter == '\n' || letter == '\t')
			buffer_add(buffer, "%s", letter == '\n' ? "\\n" : breaks_lines ? "    " : "\\t");
		else if (letter < ' ' || letter > '~' || is_mark || (letter == '?' && i > 0 && text[i - 1] == '?'))
			buffer_add(buffer, "\\%03o", letter);
		else
			buffer_add(buffer, "%s%c", letter == '"' || letter == '\\' ? "\\" : "", letter);
	}
	buffer_add(buffer, "\"");
}

void buffer_add_hex(struct buffer *buffer, const uint8_t *bytes, size_t size)
{
	char *end = make_room(buffer, 2 * size);
	for (size_t i = 0; i < size; i++) {
		*end++ = "0123456789abcdef"[bytes[i] >> 4];
		*end++ = "0123456789abcdef"[bytes[i] & 15];
	}
	*end = '\0';
	buffer->length += 2 * size;
}

int trace_open(const char *path)
{
	recorder.file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	return recorder.file < 0 ? -errno : 0;
}

void trace_enter_thread(uint32_t number)
{
	static _Thread_local struct trace_thread state;
	state.number = number;
	trace_thread = recorder.file < 0 ? NULL : &state;
}

void trace_leave_thread(void)
{
	if (!trace_thread)
		return;
	free(trace_thread->query.text);
	trace_thread = NULL;
}

bool trace_is_on(void)
{
	return trace_thread != NULL;
}

bool trace_is_full(void)
{
	return recorder.written >= TRACE_MAX_BYTES;
}

void trace_begin_round(void)
{
	if (!recorder_enter())
		return;
	recorder_write(TRACE_ROUND, "%s", "");
	trace_thread->has_symptom = false;
	recorder_leave();
}

bool recorder_enter(void)
{
	if (trace_thread)
		pthread_mutex_lock(&recorder.lock);
	return trace_thread != NULL;
}

void recorder_leave(void)
{
	pthread_mutex_unlock(&recorder.lock);
}

/* Unbuffered, since the next call may end the process. After a failed write there are no more, so nothing is amiss. */
void recorder_write(enum trace_record type, const char *format, ...)
{
	static struct buffer line;
	line.length = 0;
	buffer_add(&line, "%c %c%u", type, TOKEN_THREAD, trace_thread->number);
	va_list arguments;
	va_start(arguments, format);
	add_formatted(&line, format, arguments);
	va_end(arguments);
	buffer_add(&line, "\n");
	const int saved = errno;
	if (!trace_is_full())
		recorder.written += write(recorder.file, line.text, line.length) == (ssize_t)line.length
					    ? line.length
					    : TRACE_MAX_BYTES;
	errno = saved;
}

uint32_t object_add(struct declaration declaration)
{
	const uint32_t number = ++recorder.object_count;
	if ((number & (number - 1)) == 0)
		recorder.objects = heap_resize(recorder.objects, 2 * (size_t)number, sizeof *recorder.objects);
	recorder.objects[number] = (struct object){ .storage = { number, 0, declaration.bytes } };
	recorder_write(TRACE_OBJECT, " %c%d %c%" PRIu64 " %c%d\t%s\t%s\t%s", TOKEN_SCOPE, declaration.scope,
		       TOKEN_BYTES, declaration.bytes, TOKEN_UNORDERED, declaration.is_unordered, declaration.stem,
		       declaration.text, declaration.release ? declaration.release : "");
	return number;
}

struct object *object_at(uint32_t number)
{
	static struct object none;
	none = (struct object){ 0 };
	return number ? &recorder.objects[number] : &none;
}

struct binding {
	uint64_t handle;
	uint32_t object;
};

static int compare_bindings(const void *first, const void *second)
{
	const struct binding *a = first;
	const struct binding *b = second;
	return (a->handle > b->handle) - (a->handle < b->handle);
}

static struct binding *find_binding(uint64_t handle)
{
	struct binding *const *node = tfind(&(struct binding){ .handle = handle }, &recorder.handles, compare_bindings);
	return node ? *node : NULL;
}

void handle_bind(uint64_t handle, uint32_t object)
{
	struct binding *binding = find_binding(handle);
	if (!binding) {
		binding = heap_zeroed(1, sizeof *binding);
		binding->handle = handle;
		if (!tsearch(binding, &recorder.handles, compare_bindings))
			abort();
	}
	binding->object = object;
}

uint32_t handle_find(uint64_t handle)
{
	const struct binding *binding = handle ? find_binding(handle) : NULL;
	return binding ? binding->object : 0;
}

void step_token(struct step_text *step, enum trace_token token, uint64_t number)
{
	buffer_add(&step->tokens, " %c%" PRIu64, token, number);
}

void step_access(struct step_text *step, enum trace_token token, struct extent extent)
{
	if (extent.object && extent.length)
		buffer_add(&step->tokens, " %c%u:%" PRIu64 ":%" PRIu64, token, extent.object, extent.offset,
			   extent.length);
}

static const char *text_in(const struct buffer *buffer)
{
	return buffer->length ? buffer->text : "";
}

void step_discard(struct step_text *step)
{
	free(step->tokens.text);
	free(step->before.text);
	free(step->call.text);
	free(step->after.text);
	*step = (struct step_text){ 0 };
}

uint32_t step_write(struct step_text *step)
{
	recorder_write(TRACE_STEP, "%s\t%s\t%s\t%s", text_in(&step->tokens), text_in(&step->before),
		       text_in(&step->call), text_in(&step->after));
	step_discard(step);
	return ++recorder.step_count;
}

void step_amend(uint32_t number, struct step_text *step)
{
	if (number)
		recorder_write(TRACE_AMEND, " %c%u%s", TOKEN_STEP, number, text_in(&step->tokens));
	step_discard(step);
}
