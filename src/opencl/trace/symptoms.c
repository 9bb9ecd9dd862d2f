/* Turns what svmsoak found wrong into a step that checks it. */
#include <inttypes.h>
#include <string.h>

#include "opencl/trace/arguments.h"
#include "opencl/trace/host_memory.h"
#include "opencl/trace/trace.h"

static void note_symptom(uint32_t step, const char *right_status)
{
	if (!step)
		return;
	recorder_write(TRACE_SYMPTOM, " %c%u\t%s", TOKEN_STEP, step, right_status);
	trace_thread->has_symptom = true;
}

static void write_check(struct step_text *step)
{
	note_symptom(step_write(step), "");
}

static void write_bytes(struct buffer *buffer, const uint8_t *bytes, size_t size)
{
	buffer_add(buffer, ", \"");
	for (size_t i = 0; i < size; i++)
		buffer_add(buffer, "\\x%02x", bytes[i]);
	buffer_add(buffer, "\"");
}

static bool holds_pointer(const uint8_t *bytes)
{
	uint64_t word = 0;
	memcpy(&word, bytes, sizeof word);
	return region_of_word(word) != NULL;
}

/*
 * Checks only the last run of wrong bytes within a word: what the caller has for the others may be just what this
 * driver left there. A pointer has another value each time, and is checked whole.
 */
static void expect_in(const struct region *region, uint64_t address, const uint8_t *right, const uint8_t *seen,
		      size_t size)
{
	size_t end = size;
	while (end > 0 && right[end - 1] == seen[end - 1])
		end--;
	if (end == 0)
		return;
	const size_t into_word = (address + end - 1) % sizeof(uint64_t);
	const size_t word = subtract_or_zero(end - 1, into_word);
	const bool is_pointer = into_word < end && word + sizeof(uint64_t) <= size &&
				(holds_pointer(right + word) || holds_pointer(seen + word));
	size_t begin = is_pointer ? word : end - 1;
	end = is_pointer ? word + sizeof(uint64_t) : end;
	while (begin > word && right[begin - 1] != seen[begin - 1])
		begin--;

	struct step_text step = { 0 };
	host_memory_access(&step, TOKEN_READS, region, address + begin, end - begin);
	buffer_add(&step.before, "EXPECT_BYTES(");
	region_write_pointer(&step.before, region, address + begin);
	buffer_add(&step.before, ", %zu", end - begin);
	const uint8_t *const values[] = { right, seen };
	for (size_t i = 0; i < COUNT_OF(values); i++) {
		if (is_pointer) {
			buffer_add(&step.before, ", ");
			write_value(&step.before, values[i] + begin, end - begin);
		} else {
			write_bytes(&step.before, values[i] + begin, end - begin);
		}
	}
	buffer_add(&step.before, ");");
	write_check(&step);
}

void trace_expect(const void *place, const void *right, const void *seen, size_t size)
{
	if (!recorder_enter())
		return;
	const struct region *region = host_memory_find((uintptr_t)place, size);
	if (region)
		expect_in(region, (uintptr_t)place, right, seen, size);
	recorder_leave();
}

/* As the host received it, if it has had a view: it may have gone on to change the bytes. */
static bool add_forbidden(struct step_text *step, struct trace_span span)
{
	const uint64_t address = (uintptr_t)span.place;
	const struct region *view = region_find(REGION_VIEW, address, span.size);
	const struct region *region = view ? view : host_memory_find(address, span.size);
	if (!region)
		return false;
	host_memory_access(step, TOKEN_READS, region, address, span.size);
	buffer_add(&step->before, "!memcmp(");
	region_write_pointer(&step->before, region, address);
	write_bytes(&step->before, view ? view->snapshot + (address - view->address) : span.place, span.size);
	buffer_add(&step->before, ", %zu)", span.size);
	return true;
}

void trace_forbid(const struct trace_span *spans, size_t count)
{
	if (!recorder_enter())
		return;
	struct step_text step = { 0 };
	bool is_known = true;
	for (size_t i = 0; i < count && is_known; i++) {
		buffer_add(&step.before, i ? " && " : "FORBID(");
		is_known = add_forbidden(&step, spans[i]);
	}
	buffer_add(&step.before, ");");
	if (is_known)
		write_check(&step);
	step_discard(&step);
	recorder_leave();
}

static void expect_status_of(uint32_t call, cl_int right)
{
	if (right != CL_SUCCESS) {
		struct step_text step = { 0 };
		step_token(&step, TOKEN_INVALID, 0);
		step_amend(call, &step);
	}
	char number[16];
	snprintf(number, sizeof number, "%d", right);
	const char *name = opencl_status_name(right);
	note_symptom(call, strncmp(name, "CL_", 3) == 0 ? name : number);
}

void trace_expect_status(int32_t right)
{
	if (!recorder_enter())
		return;
	expect_status_of(trace_thread->last_call, right);
	recorder_leave();
}

void trace_callback_watches(const void *user_data, const void *byte)
{
	if (!recorder_enter())
		return;
	const struct region *region = region_find(REGION_BLOCK, (uintptr_t)byte, 1);
	if (region) {
		const uint32_t callback = callback_object(0);
		handle_bind((uintptr_t)user_data, callback);
		object_at(callback)->is_announced = true;
		object_at(callback)->storage = region_extent(region, (uintptr_t)byte, 1);
	}
	recorder_leave();
}

void trace_await_callback(const void *user_data)
{
	if (!recorder_enter())
		return;
	const uint32_t callback = trace_thread->last_callback = handle_find((uintptr_t)user_data);
	if (callback) {
		struct step_text step = { 0 };
		step_token(&step, TOKEN_ROLE, ROLE_AWAIT);
		if (object_at(callback)->related)
			step_token(&step, TOKEN_WAITS, object_at(callback)->related);
		buffer_add(&step.before, "await_callback($%u, __LINE__);", callback);
		step_write(&step);
	}
	recorder_leave();
}

/* The work has been done by now, so the byte holds what the callback should have seen. */
void trace_expect_in_callback(const void *user_data, uint8_t seen)
{
	if (!recorder_enter())
		return;
	const uint32_t callback = handle_find((uintptr_t)user_data);
	const struct extent watched = object_at(callback)->storage;
	if (watched.length) {
		struct step_text step = { 0 };
		step_access(&step, TOKEN_READS, watched);
		buffer_add(&step.before,
			   "await_callback($%u, __LINE__); EXPECT_VALUE($%u->saw, *$%u->watched, 0x%02x);", callback,
			   callback, callback, seen);
		write_check(&step);
	}
	recorder_leave();
}

static void expect_of_callback(const char *condition)
{
	const uint32_t callback = trace_thread->last_callback;
	if (!callback)
		return;
	struct step_text step = { 0 };
	buffer_add(&step.before, "await_callback($%u, __LINE__); usleep(50000); FORBID($%u->%s);", callback, callback,
		   condition);
	write_check(&step);
}

/* Asks the last question again. */
static void forbid_answer(const char *before, const char *condition)
{
	struct step_text step = { 0 };
	buffer_add(&step.before, "%sASK(%s); FORBID(%s);", before, trace_thread->query.text, condition);
	write_check(&step);
}

static void expect_answer(uint64_t right, uint64_t seen)
{
	const bool is_answer = trace_thread->answer == seen;
	const bool is_size = trace_thread->answer_size == seen;
	if (!trace_thread->query.length || (!is_answer && !is_size))
		return;
	struct step_text step = { 0 };
	buffer_add(&step.before, "ASK(%s); ", trace_thread->query.text);
	if (is_answer && is_size) {
		buffer_add(&step.before, "FORBID(answer[0] == %" PRIu64 " && answer_size == %" PRIu64, seen, seen);
	} else {
		buffer_add(&step.before, "EXPECT_VALUE(%s, ", is_answer ? "answer[0]" : "answer_size");
		write_word(&step.before, right);
		buffer_add(&step.before, ", ");
		write_word(&step.before, seen);
	}
	buffer_add(&step.before, ");");
	write_check(&step);
}

/* An address that is misaligned is so for twice its lowest bit too, which divides what was asked for. */
static void expect_of_allocation(bool overlaps)
{
	const uint32_t object = trace_thread->last_allocation;
	const uint64_t address = trace_thread->last_address;
	const uint64_t size = object_at(object)->storage.length;
	const struct region *other = region_overlapping(address, size, object);
	if (overlaps && !other)
		return;
	struct step_text step = { 0 };
	if (overlaps)
		buffer_add(&step.before, "FORBID($%u < $%u + %" PRIu64 " && $%u < $%u + %" PRIu64 ");", object,
			   other->object, other->size, other->object, object, size);
	else
		buffer_add(&step.before, "FORBID((size_t)$%u %% %" PRIu64 " != 0);", object, 2 * (address & -address));
	write_check(&step);
}

/* A wrong word that the host read in its last view of a block. */
static void expect_in_view(const struct failure *failure)
{
	const uint64_t address = failure->address.value + failure->offset.value;
	const uint64_t both = failure->expected.value | failure->actual.value;
	const size_t size = both > UINT32_MAX ? sizeof(uint64_t) : both > UINT8_MAX ? sizeof(uint32_t) : 1;
	const struct region *view = region_find(REGION_VIEW, address, size);
	if (view && memcmp(view->snapshot + (address - view->address), &failure->actual.value, size) == 0)
		expect_in(view, address, (const uint8_t *)&failure->expected.value,
			  (const uint8_t *)&failure->actual.value, size);
}

static bool is_one_of(const char *check, const char *names)
{
	const char *found = strstr(names, check);
	return found && (found == names || found[-1] == ' ') && (found[strlen(check)] == ' ' || !found[strlen(check)]);
}

static void infer_from_event(const char *check)
{
	if (strcmp(check, "event.missing") == 0) {
		struct step_text step = { 0 };
		buffer_add(&step.before, "FORBID($%u == NULL);", trace_thread->last_event);
		write_check(&step);
	} else if (!trace_thread->query.length) {
		return;
	} else if (strcmp(check, "event.complete") == 0) {
		forbid_answer("", "(cl_int)answer[0] > CL_COMPLETE");
	} else if (strcmp(check, "order.gate") == 0) {
		forbid_answer("usleep(200000); ", "(cl_int)answer[0] == CL_COMPLETE");
	} else {
		forbid_answer("", "(cl_int)answer[0] < 0");
	}
}

/* From the check's name, the finding's values and what the thread has done last. */
static void infer_symptom(const struct failure *failure)
{
	const struct trace_thread *thread = trace_thread;
	const char *check = failure->check;
	const bool is_call = strncmp(check, "cl", 2) == 0;
	const bool has_values = failure->expected.known && failure->actual.known;
	const bool was_aborted = is_call && thread->query.length && (cl_int)thread->answer < 0;
	if (was_aborted || is_one_of(check, "event.missing event.complete order.gate"))
		infer_from_event(check);
	else if (is_call ? thread->last_refused == thread->last_call
			 : is_one_of(check, "args.rebind launch.refused allocation.hint migration.hint map.interior"))
		expect_status_of(thread->last_refused, CL_SUCCESS);
	else if (is_one_of(check, "allocation.overlap allocation.alignment"))
		expect_of_allocation(strcmp(check, "allocation.overlap") == 0);
	else if (is_one_of(check, "callback.once callback.lost"))
		expect_of_callback("arrivals != 1");
	else if (strcmp(check, "callback.pointers") == 0)
		expect_of_callback("got_wrong_arguments");
	else if (strncmp(check, "query.alloc_", 12) == 0 && thread->last_allocation_step == thread->last_call)
		expect_status_of(thread->last_call, CL_MEM_OBJECT_ALLOCATION_FAILURE);
	else if (has_values && failure->address.known && failure->offset.known)
		expect_in_view(failure);
	else if (has_values && failure->category == CLASS_CONFORMANCE)
		expect_answer(failure->expected.value, failure->actual.value);
}

void trace_finding(const struct failure *failure)
{
	if (!recorder_enter())
		return;
	if (!trace_thread->has_symptom)
		infer_symptom(failure);
	recorder_write(TRACE_FINDING, "\t%s\t%s", failure->check, failure->message);
	trace_thread->has_symptom = false;
	recorder_leave();
}
