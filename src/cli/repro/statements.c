#include "cli/repro/statements.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/heap.h"
#include "cli/repro/waits.h"

enum {
	BYTES_A_LINE = 32,
	EVENTS_A_LINE = 12,
};

struct object_state {
	uint32_t name; /* counted among the objects of its stem */
	bool has_ended;
	/* Of a queue. */
	uint32_t last_command;
	uint32_t last_flushed;
};

struct writer {
	const struct slice *slice;
	const struct trace *trace;
	FILE *out;
	FILE *set_up;
	FILE *globals;
	struct waits waits;
	struct object_state *objects;
	bool *is_waited_for; /* for each step; a first pass finds out */
	uint32_t *slots;     /* for each step, its place in the array of events */
	uint32_t slot_count;
	uint32_t data_count;
	json_t *stem_counts;
	struct statements *result;
	bool one_at_a_time;
};

static bool is_event(const struct trace *trace, uint32_t object)
{
	return trace->steps[trace->objects[object].maker].event == object;
}

static void write_name(struct writer *writer, uint32_t number)
{
	const struct trace_object *object = &writer->trace->objects[number];
	struct object_state *state = &writer->objects[number];
	if (is_event(writer->trace, number)) {
		fprintf(writer->out, "e[%u]", writer->slots[object->maker]);
		return;
	}
	if (!state->name) {
		state->name = 1 + (uint32_t)json_integer_value(json_object_get(writer->stem_counts, object->stem));
		json_object_set_new(writer->stem_counts, object->stem, json_integer(state->name));
	}
	fprintf(writer->out, "%s%u", object->stem, state->name);
}

static void write_own_text(struct writer *writer, const char *text, uint32_t object)
{
	while (*text) {
		char *end = (char *)text + 1;
		if (*text == MARK_NAME)
			write_name(writer, isdigit((unsigned char)*end) ? (uint32_t)strtoul(end, &end, 10) : object);
		else if (*text == MARK_EVENTS)
			fputs("\n\t", writer->out);
		else
			fputc(*text, writer->out);
		text = end;
	}
}

static void write_wait_list(struct writer *writer)
{
	const struct numbers *list = &writer->waits.list;
	fprintf(writer->out, list->count ? "%u, LIST(" : "%u, NULL", list->count);
	for (uint32_t i = 0; i < list->count; i++) {
		writer->is_waited_for[list->items[i]] = true;
		fprintf(writer->out, "%se[%u]%s",
			i == 0              ? ""
			: i % EVENTS_A_LINE ? ", "
					    : ",\n\t\t",
			writer->slots[list->items[i]], i + 1 == list->count ? ")" : "");
	}
}

static bool gives_event(const struct writer *writer, uint32_t number)
{
	return writer->trace->steps[number].event || writer->is_waited_for[number];
}

static void write_text(struct writer *writer, const char *text, uint32_t step)
{
	while (*text) {
		char *end = (char *)text + 1;
		const bool names = *text == MARK_NAME || *text == MARK_DECLARE;
		const uint32_t number = names ? (uint32_t)strtoul(end, &end, 10) : 0;
		const struct trace_object *object = &writer->trace->objects[number];
		if (*text == MARK_DECLARE && object->scope == SCOPE_LAP && *object->declaration)
			write_own_text(writer, object->declaration, number);
		else if (names)
			write_name(writer, number);
		else if (*text == MARK_EVENTS)
			write_wait_list(writer);
		else
			fputc(*text, writer->out);
		if (*text == MARK_EVENTS && step_is_command(&writer->trace->steps[step]))
			fprintf(writer->out, gives_event(writer, step) ? ", &e[%u]" : ", NULL", writer->slots[step]);
		text = end;
	}
}

static void write_bytes(FILE *out, const char *hex, uint64_t count)
{
	fputc('"', out);
	for (uint64_t i = 0; i < count; i++)
		fprintf(out, "%s\\x%.2s", i > 0 && i % BYTES_A_LINE == 0 ? "\"\n\t\"" : "", hex + 2 * i);
	fputc('"', out);
}

/* More than a line of bytes goes among the globals, where it does not get in the reader's way. */
static void write_data(struct writer *writer, uint32_t number)
{
	const struct trace_step *step = &writer->trace->steps[number];
	const struct byte_range needed = writer->slice->data[number];
	const uint64_t count = subtract_or_zero(smaller(needed.end, strlen(step->call) / 2), needed.begin);
	char *offset = NULL;
	fputs("\tmemcpy(", writer->out);
	write_name(writer, (uint32_t)strtoul(step->before + 1, &offset, 10));
	fprintf(writer->out, " + %" PRIu64 ", ", (uint64_t)strtoull(offset + strlen(" + "), NULL, 10) + needed.begin);
	if (count > BYTES_A_LINE) {
		fprintf(writer->out, "data%u", ++writer->data_count);
		fprintf(writer->globals, "static const char data%u[] =\n\t", writer->data_count);
	}
	write_bytes(count > BYTES_A_LINE ? writer->globals : writer->out, step->call + 2 * needed.begin, count);
	fputs(count > BYTES_A_LINE ? ";\n" : "", writer->globals);
	fprintf(writer->out, ", %" PRIu64 ");\n", count);
}

static void write_statement(struct writer *writer, uint32_t number)
{
	const struct trace_step *step = &writer->trace->steps[number];
	const struct trace_symptom *symptom = writer->slice->symptom;
	const bool is_symptom = symptom && symptom->step == number;
	fputs(is_symptom ? "\t/* This shows the fault. */\n\t" : "\t", writer->out);
	write_text(writer, step->before, number);
	if (*step->call) {
		fputs(*step->before ? " " : "", writer->out);
		fputs(is_symptom ? "EXPECT_STATUS(" : step->status ? "MAY_FAIL(" : "OK(", writer->out);
		write_text(writer, step->call, number);
		if (is_symptom)
			fprintf(writer->out, ", %s, %d", symptom->right_status, step->status);
		fputs(*step->after ? "); " : ");", writer->out);
	}
	write_text(writer, step->after, number);
	fputc('\n', writer->out);
}

static void write_on_queue(struct writer *writer, const char *call, uint32_t queue)
{
	fprintf(writer->out, "\tOK(%s(", call);
	write_name(writer, queue);
	fputs("));\n", writer->out);
	writer->objects[queue].last_flushed = writer->objects[queue].last_command;
}

static void write_host_wait(struct writer *writer, uint32_t number)
{
	const struct trace_step *step = &writer->trace->steps[number];
	bool has_finished = false;
	waits_list_for_host(&writer->waits, number);
	FOR_NUMBERS(earlier, writer->waits.list)
		if (step->role == ROLE_FINISH && writer->trace->steps[earlier].queue == step->queue) {
			waits_note_over(&writer->waits, earlier);
			has_finished = true;
		}
	if (has_finished) {
		write_on_queue(writer, "clFinish", step->queue);
		waits_list_for_host(&writer->waits, number);
	}
	if (writer->waits.list.count) {
		fputs("\tOK(clWaitForEvents(", writer->out);
		write_wait_list(writer);
		fputs("));\n", writer->out);
	}
	waits_note_over(&writer->waits, number);
}

/* An event may be waited for on another queue only once its own has been flushed. */
static void prepare_command(struct writer *writer, uint32_t number)
{
	const struct trace_step *step = &writer->trace->steps[number];
	waits_list_for_command(&writer->waits, number);
	FOR_NUMBERS(earlier, writer->waits.list) {
		const uint32_t queue = writer->trace->steps[earlier].queue;
		if (queue && queue != step->queue && !writer->waits.is_over[earlier] &&
		    writer->objects[queue].last_flushed < earlier)
			write_on_queue(writer, "clFlush", queue);
	}
	if (step->queue)
		writer->objects[step->queue].last_command = number;
}

/* Such a step makes or builds something that all threads share. */
static bool is_set_up(const struct trace *trace, const struct trace_step *step)
{
	bool is_shared = false;
	FOR_NUMBERS(object, step->makes)
		is_shared |= trace->objects[object].scope == SCOPE_PROCESS;
	for (uint32_t i = 0; i < step->access_count; i++)
		is_shared |= access_writes(&step->accesses[i]) &&
			     trace->objects[step->accesses[i].object].scope == SCOPE_PROCESS;
	return is_shared;
}

static void note_call(struct writer *writer, uint32_t number)
{
	FILE *out = writer->out;
	char *text = NULL;
	size_t length = 0;
	writer->out = heap_stream(&text, &length);
	const struct trace_step *step = &writer->trace->steps[number];
	write_text(writer,
		   strchr(step->call, '(') && strncmp(step->call, "status", strlen("status")) != 0 ? step->call
												   : step->before,
		   number);
	fclose(writer->out);
	json_array_append_new(writer->result->calls, json_string(text));
	free(text);
	writer->out = out;
}

static void write_chosen(struct writer *writer, uint32_t number)
{
	const struct trace_step *step = &writer->trace->steps[number];
	FILE *lap = writer->out;
	if (step_is_command(step) || step->role == ROLE_WAIT)
		prepare_command(writer, number);
	if (gives_event(writer, number))
		writer->slots[number] = writer->slot_count++;
	writer->result->has_user_event |= step->role == ROLE_USER_EVENT;
	writer->out = is_set_up(writer->trace, step) ? writer->set_up : lap;
	if (step->role == ROLE_DATA)
		write_data(writer, number);
	else
		write_statement(writer, number);
	writer->out = lap;
	if (step_is_command(step) || number == writer->slice->last)
		note_call(writer, number);
	if (!slice_step_succeeds(writer->slice, number))
		return;
	FOR_NUMBERS(object, step->ends)
		writer->objects[object].has_ended = true;
	if (writer->one_at_a_time && step_is_command(step) && step->gates.count == 0)
		write_on_queue(writer, "clFinish", step->queue);
	if (step->blocks || step->role == ROLE_AWAIT)
		waits_note_over(&writer->waits, number);
}

static void write_step(struct writer *writer, uint32_t number)
{
	const struct trace_step *step = &writer->trace->steps[number];
	const struct object_state *queue = &writer->objects[step->queue];
	const bool waits =
		step->blocks || step->role == ROLE_FINISH || step->role == ROLE_WAIT || step->role == ROLE_AWAIT;
	if (writer->slice->has_step[number])
		write_chosen(writer, number);
	else if (waits && !step_is_refused(step))
		write_host_wait(writer, number);
	else if (step->role == ROLE_FLUSH && queue->last_flushed < queue->last_command)
		write_on_queue(writer, "clFlush", step->queue);
}

static bool is_left_over(const struct writer *writer, uint32_t number)
{
	const struct trace_object *object = &writer->trace->objects[number];
	return writer->slice->has_object[number] && !writer->objects[number].has_ended && *object->release;
}

static void write_releases(struct writer *writer, bool of_user_events)
{
	for (uint32_t number = writer->trace->object_count; number > 0; number--)
		if (is_left_over(writer, number) && is_event(writer->trace, number) == of_user_events) {
			fputc('\t', writer->out);
			write_own_text(writer, writer->trace->objects[number].release, number);
			fputc('\n', writer->out);
		}
}

static void write_lap(struct writer *writer)
{
	for (uint32_t number = 1; number <= writer->slice->last; number++)
		write_step(writer, number);
	fputc('\n', writer->out);
	write_releases(writer, true);
	for (uint32_t number = 1; number <= writer->trace->object_count; number++)
		if (writer->objects[number].last_command && !writer->objects[number].has_ended)
			write_on_queue(writer, "clFinish", number);
	if (writer->slot_count)
		fprintf(writer->out, "\trelease_events(e, %u);\n", writer->slot_count);
	write_releases(writer, false);
}

static void write_globals(struct writer *writer)
{
	for (uint32_t number = 1; number <= writer->trace->object_count; number++) {
		const struct trace_object *object = &writer->trace->objects[number];
		if (!writer->slice->has_object[number])
			continue;
		writer->result->bytes += object->bytes;
		if (object->scope == SCOPE_PROCESS) {
			fputs("static ", writer->out);
			write_own_text(writer, object->declaration, number);
			fputs(";\n", writer->out);
		}
	}
}

/* Gives the number of events, of which `event_count` is the guess. */
static uint32_t write_pass(const struct slice *slice, bool one_at_a_time, bool *is_waited_for, uint32_t event_count,
			   struct statements *result)
{
	size_t lengths[3];
	*result = (struct statements){ .calls = json_array() };
	struct writer writer = { slice,
				 slice->trace,
				 heap_stream(&result->lap, &lengths[0]),
				 heap_stream(&result->set_up, &lengths[1]),
				 heap_stream(&result->globals, &lengths[2]),
				 waits_begin(slice),
				 heap_zeroed(slice->trace->object_count + 1, sizeof *writer.objects),
				 .slots = heap_zeroed(slice->trace->step_count + 1, sizeof *writer.slots),
				 .stem_counts = json_object(),
				 .result = result,
				 .one_at_a_time = one_at_a_time };
	writer.is_waited_for = is_waited_for;
	if (event_count)
		fprintf(writer.out, "\tcl_event e[%u] = { NULL };\n", event_count);
	write_lap(&writer);
	fclose(writer.out);
	fclose(writer.set_up);
	writer.out = writer.globals;
	write_globals(&writer);
	fclose(writer.out);
	waits_end(&writer.waits);
	free(writer.objects);
	free(writer.slots);
	json_decref(writer.stem_counts);
	event_count = 0;
	for (uint32_t number = 1; number <= slice->last; number++)
		event_count += slice->has_step[number] && gives_event(&writer, number);
	return event_count;
}

struct statements statements_write(const struct slice *slice, bool one_at_a_time)
{
	bool *is_waited_for = heap_zeroed(slice->trace->step_count + 1, sizeof(bool));
	struct statements result;
	const uint32_t event_count = write_pass(slice, one_at_a_time, is_waited_for, 0, &result);
	statements_clear(&result);
	write_pass(slice, one_at_a_time, is_waited_for, event_count, &result);
	free(is_waited_for);
	return result;
}

void statements_clear(struct statements *statements)
{
	free(statements->globals);
	free(statements->set_up);
	free(statements->lap);
	json_decref(statements->calls);
	*statements = (struct statements){ 0 };
}
