#include "cli/repro/trace_file.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/heap.h"

struct reader {
	struct trace *trace;
	uint32_t round_begins[MAX_THREADS + 1];
	bool is_damaged;
};

struct record {
	uint32_t thread;
	char *tokens;
	const char *texts[3];
};

/* Doubles the room of an array whenever its count reaches a power of two. */
static void *make_room(void *array, uint32_t count, size_t size)
{
	return count & (count - 1) ? array : heap_resize(array, 2 * (size_t)count + 1, size);
}

void numbers_add(struct numbers *list, uint32_t number)
{
	list->items = make_room(list->items, list->count, sizeof number);
	list->items[list->count++] = number;
}

bool numbers_have(const struct numbers *list, uint32_t number)
{
	FOR_NUMBERS(item, *list)
		if (item == number)
			return true;
	return false;
}

static uint32_t checked(struct reader *reader, uint64_t number, uint32_t highest)
{
	reader->is_damaged |= number > highest;
	return number > highest ? 0 : (uint32_t)number;
}

/* `makes` is NULL for the texts of an object. */
static void find_names(struct reader *reader, const char *text, struct numbers *uses, struct numbers *makes)
{
	for (; *text; text++)
		if ((*text == MARK_NAME || *text == MARK_DECLARE) && isdigit((unsigned char)text[1]))
			numbers_add(*text == MARK_DECLARE && makes ? makes : uses,
				    checked(reader, strtoull(text + 1, NULL, 10), reader->trace->object_count));
}

static void read_object(struct reader *reader, struct record record)
{
	struct trace *trace = reader->trace;
	trace->objects = make_room(trace->objects, ++trace->object_count, sizeof *trace->objects);
	struct trace_object *object = &trace->objects[trace->object_count];
	*object = (struct trace_object){ record.texts[0], record.texts[1], .release = record.texts[2] };
	for (const char *token; (token = strsep(&record.tokens, " "));) {
		const uint64_t number = *token ? strtoull(token + 1, NULL, 10) : 0;
		if (*token == TOKEN_SCOPE)
			object->scope = checked(reader, number, SCOPE_PROCESS);
		else if (*token == TOKEN_BYTES)
			object->bytes = number;
		else if (*token == TOKEN_UNORDERED)
			object->is_unordered = number;
	}
	find_names(reader, object->release, &object->uses, NULL);
}

static void add_access(struct reader *reader, struct trace_step *step, const char *token)
{
	char *end = NULL;
	struct trace_access access = { .token = (enum trace_token) * token };
	access.object = checked(reader, strtoull(token + 1, &end, 10), reader->trace->object_count);
	access.offset = strtoull(end + (*end == ':'), &end, 10);
	access.length = strtoull(end + (*end == ':'), &end, 10);
	step->accesses = make_room(step->accesses, step->access_count, sizeof access);
	step->accesses[step->access_count++] = access;
}

static void forget_accesses(struct trace_step *step, uint32_t object)
{
	uint32_t kept = 0;
	for (uint32_t i = 0; i < step->access_count; i++)
		if (step->accesses[i].object != object)
			step->accesses[kept++] = step->accesses[i];
	step->access_count = kept;
}

static void read_object_token(struct reader *reader, uint32_t number, enum trace_token token, uint32_t object)
{
	struct trace_step *step = &reader->trace->steps[number];
	if (token == TOKEN_QUEUE)
		step->queue = object;
	else if (token == TOKEN_EVENT)
		step->event = object;
	else if (token == TOKEN_FORGETS)
		forget_accesses(step, object);
	else if (token == TOKEN_WAITS)
		numbers_add(&step->waits, object);
	else if (token == TOKEN_MAKES)
		numbers_add(&step->makes, object);
	else
		numbers_add(&step->uses, object);
	if (token == TOKEN_ENDS || token == TOKEN_MAY_END)
		numbers_add(&step->ends, object);
	if (token == TOKEN_ENDS)
		numbers_add(&reader->trace->objects[object].companions, number);
}

static void read_step_token(struct reader *reader, uint32_t number, const char *token)
{
	struct trace_step *step = &reader->trace->steps[number];
	const uint64_t value = strtoull(token + 1, NULL, 10);
	switch (*token) {
	case TOKEN_ROLE:
		step->role = checked(reader, value, ROLE_AWAIT);
		step->is_in_driver = step->role != ROLE_DATA && step->role != ROLE_AWAIT;
		return;
	case TOKEN_READS:
	case TOKEN_MAPS:
	case TOKEN_MODIFIES:
	case TOKEN_OVERWRITES:
		return add_access(reader, step, token);
	case TOKEN_BLOCKS:
		step->blocks = true;
		return;
	case TOKEN_RETURNED:
		step->is_in_driver = false;
		return;
	case TOKEN_INVALID:
		step->is_invalid = true;
		return;
	case TOKEN_IMPOSSIBLE:
		step->is_impossible = true;
		return;
	case TOKEN_FAILED:
		step->status = (int32_t)(0 - (uint32_t)value);
		return;
	default:
		return read_object_token(reader, number, (enum trace_token) * token,
					 checked(reader, value, reader->trace->object_count));
	}
}

static void read_step_tokens(struct reader *reader, uint32_t number, char *tokens)
{
	for (const char *token; (token = strsep(&tokens, " "));)
		if (*token)
			read_step_token(reader, number, token);
}

static void read_step(struct reader *reader, struct record record)
{
	struct trace *trace = reader->trace;
	trace->steps = make_room(trace->steps, ++trace->step_count, sizeof *trace->steps);
	struct trace_step *step = &trace->steps[trace->step_count];
	*step = (struct trace_step){ record.thread, reader->round_begins[record.thread], .before = record.texts[0],
				     .call = record.texts[1], .after = record.texts[2] };
	read_step_tokens(reader, trace->step_count, record.tokens);
	for (size_t i = 0; i < (step->role == ROLE_DATA ? 1 : COUNT_OF(record.texts)); i++)
		find_names(reader, record.texts[i], &step->uses, &step->makes);
	FOR_NUMBERS(object, step->makes)
		trace->objects[object].maker = trace->step_count;
	trace->objects[step->event].maker = trace->step_count;
}

/* Takes the token that names a step from the front. */
static uint32_t take_step(struct reader *reader, struct record *record)
{
	const char *token = strsep(&record->tokens, " ");
	return checked(reader, token && *token == TOKEN_STEP ? strtoull(token + 1, NULL, 10) : UINT64_MAX,
		       reader->trace->step_count);
}

static void read_symptom(struct reader *reader, struct record record)
{
	struct trace *trace = reader->trace;
	const uint32_t step = take_step(reader, &record);
	trace->steps[step].is_check |= !*record.texts[0];
	trace->symptoms = make_room(trace->symptoms, trace->symptom_count, sizeof *trace->symptoms);
	trace->symptoms[trace->symptom_count++] = (struct trace_symptom){ step, .right_status = record.texts[0] };
}

static void read_finding(const struct reader *reader, struct record record)
{
	const struct trace *trace = reader->trace;
	for (uint32_t i = trace->symptom_count; i-- > 0;) {
		struct trace_symptom *symptom = &trace->symptoms[i];
		if (trace->steps[symptom->step].thread != record.thread)
			continue;
		if (symptom->check || symptom->step < reader->round_begins[record.thread])
			return;
		symptom->check = record.texts[0];
		symptom->message = record.texts[1];
	}
}

static void read_record(struct reader *reader, char *line)
{
	struct record record = { .tokens = strsep(&line, "\t") };
	for (size_t i = 0; i < COUNT_OF(record.texts); i++)
		record.texts[i] = line ? strsep(&line, "\t") : "";
	const char type = *strsep(&record.tokens, " ");
	const char *thread = strsep(&record.tokens, " ");
	record.thread = checked(reader, thread && *thread ? strtoull(thread + 1, NULL, 10) : UINT64_MAX, MAX_THREADS);
	if (type == TRACE_OBJECT) {
		read_object(reader, record);
	} else if (type == TRACE_STEP) {
		read_step(reader, record);
	} else if (type == TRACE_AMEND) {
		const uint32_t step = take_step(reader, &record);
		read_step_tokens(reader, step, record.tokens);
	} else if (type == TRACE_ROUND) {
		reader->round_begins[record.thread] = reader->trace->step_count + 1;
	} else if (type == TRACE_SYMPTOM) {
		read_symptom(reader, record);
	} else {
		reader->is_damaged |= type != TRACE_FINDING;
		read_finding(reader, record);
	}
}

int trace_read(const char *path, struct trace *trace, struct error *error)
{
	*trace = (struct trace){ .objects = heap_zeroed(1, sizeof *trace->objects),
				 .steps = heap_zeroed(1, sizeof *trace->steps) };
	const int r = file_read_text(path, 2 * TRACE_MAX_BYTES, &trace->text, error);
	if (r < 0)
		return r;
	struct reader reader = { .trace = trace };
	/* A last line without its end was cut short by the worker's death. */
	for (char *rest = trace->text, *line; line = strsep(&rest, "\n"), rest && !reader.is_damaged;)
		read_record(&reader, line);
	return reader.is_damaged ? error_set(error, -EIO, "the record of the round's calls is damaged") : 0;
}

void trace_clear(struct trace *trace)
{
	if (!trace->steps)
		return;
	for (uint32_t i = 0; i <= trace->object_count; i++) {
		free(trace->objects[i].uses.items);
		free(trace->objects[i].companions.items);
	}
	for (const struct trace_step *step = trace->steps; step <= trace->steps + trace->step_count; step++) {
		void *const lists[] = { step->waits.items,   step->uses.items,  step->makes.items, step->ends.items,
					step->follows.items, step->gates.items, step->accesses };
		for (size_t i = 0; i < COUNT_OF(lists); i++)
			free(lists[i]);
	}
	free(trace->text);
	free(trace->objects);
	free(trace->steps);
	free(trace->symptoms);
}
