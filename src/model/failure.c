#include "model/failure.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/json_util.h"
#include "base/text.h"

static const struct {
	const char *name;
	const char *one;
	const char *many;
} classes[CLASS_COUNT] = {
	[CLASS_MISCOMPARE] = { "miscompare", "miscompare", "miscompares" },
	[CLASS_ATOMICITY] = { "atomicity", "atomicity failure", "atomicity failures" },
	[CLASS_ORDERING] = { "ordering", "ordering failure", "ordering failures" },
	[CLASS_API_ERROR] = { "api_error", "API error", "API errors" },
	[CLASS_HANG] = { "hang", "hang", "hangs" },
	[CLASS_CRASH] = { "crash", "crash", "crashes" },
	[CLASS_DEVICE_LOST] = { "device_lost", "loss of the device", "losses of the device" },
	[CLASS_CONFORMANCE] = { "conformance", "conformance warning", "conformance warnings" },
	[CLASS_INTERRUPTED] = { "interrupted", "interruption", "interruptions" },
	[CLASS_HARDWARE] = { "hardware", "hardware error", "hardware errors" },
	[CLASS_LEAK] = { "leak", "leak", "leaks" },
	[CLASS_SLOWDOWN] = { "slowdown", "slowdown", "slowdowns" },
	[CLASS_DEGRADED] = { "degraded", "sign of a degraded card", "signs of a degraded card" },
};

struct failure failure_make(const char *check, const char *format, ...)
{
	const struct check *row = check_find(check);
	assert(row);
	struct failure failure = { .category = row->category, .severity = row->severity, .count = 1 };
	TEXT_COPY(failure.check, check);
	va_list arguments;
	va_start(arguments, format);
	text_vformat(failure.message, sizeof failure.message, format, arguments);
	va_end(arguments);
	return failure;
}

const char *failure_class_name(enum failure_class category)
{
	return classes[category].name;
}

const char *failure_class_noun(enum failure_class category, uint64_t count)
{
	return count == 1 ? classes[category].one : classes[category].many;
}

bool failure_is_warning(const struct failure *failure)
{
	return failure->severity == SEVERITY_WARNING;
}

bool failure_is_harmless(const struct failure *failure)
{
	return failure_is_warning(failure) && (failure->category == CLASS_CONFORMANCE || *failure->known_issue);
}

bool failure_is_of_hardware(const struct failure *failure)
{
	/* The checks named device.* see a lost device through OpenCL, and so through the driver. */
	const bool is_off_the_bus =
		failure->category == CLASS_DEVICE_LOST && strncmp(failure->check, "device.", strlen("device.")) != 0;
	return failure->category == CLASS_HARDWARE || is_off_the_bus || failure->diagnosis.cause == CAUSE_STUCK_CELL;
}

bool failure_is_breakdown(const struct failure *failure)
{
	return failure->category == CLASS_API_ERROR || failure->category == CLASS_HANG ||
	       failure->category == CLASS_CRASH;
}

const char *failure_severity(const struct failure *failure)
{
	return failure_is_warning(failure) ? "warning" : "failure";
}

struct advice failure_advice(const struct failure *failure)
{
	if (*failure->known_issue)
		return (struct advice){ ACTION_REPORT_DRIVER,
					"this is a known bug of the driver, and no fault of the card" };
	if (failure->diagnosis.cause == CAUSE_STUCK_CELL)
		return (struct advice){ ACTION_REPLACE, "a cell of its memory is stuck" };
	if (diagnosis_blames_driver(&failure->diagnosis))
		return (struct advice){ ACTION_REPORT_DRIVER, "the wrong data follows the edges of the commands" };
	const struct check *row = check_find(failure->check);
	if (!row)
		return (struct advice){ ACTION_RETEST, "this version of svmsoak does not know the check" };
	return (struct advice){ row->action, row->cause };
}

/* A fault further down this list tends to cause those above it. */
enum gravity {
	GRAVITY_HARMLESS,
	GRAVITY_WARNING,
	GRAVITY_OTHER_FAILURE,
	GRAVITY_BREAKDOWN,
	GRAVITY_WRONG_DATA,
	GRAVITY_UNUSABLE,
	GRAVITY_HARDWARE,
};

static enum gravity gravity_of(const struct failure *failure)
{
	if (failure_is_warning(failure))
		return failure_is_harmless(failure) ? GRAVITY_HARMLESS : GRAVITY_WARNING;
	if (failure_is_of_hardware(failure))
		return GRAVITY_HARDWARE;
	switch (failure->category) {
	case CLASS_DEVICE_LOST:
		return GRAVITY_UNUSABLE;
	case CLASS_MISCOMPARE:
	case CLASS_ATOMICITY:
	case CLASS_ORDERING:
		return GRAVITY_WRONG_DATA;
	default:
		return failure_is_breakdown(failure) ? GRAVITY_BREAKDOWN : GRAVITY_OTHER_FAILURE;
	}
}

/* "Test again" only says that the cause is unknown, so evidence against the driver goes just before it. */
static int rank_of_action(const struct failure *failure)
{
	return diagnosis_blames_driver(&failure->diagnosis) ? 2 * ACTION_RETEST + 1
							    : 2 * (int)failure_advice(failure).action;
}

bool failure_is_graver(const struct failure *first, const struct failure *second)
{
	if (gravity_of(first) != gravity_of(second))
		return gravity_of(first) > gravity_of(second);
	/* Only some records of a flood of miscompares are examined, and those know more than their check's row. */
	const bool is_examined = first->diagnosis.cause != CAUSE_NOT_EXAMINED;
	if (failure_is_alike(first, second) && is_examined != (second->diagnosis.cause != CAUSE_NOT_EXAMINED))
		return is_examined;
	return rank_of_action(first) > rank_of_action(second);
}

struct failure_place failure_place(const struct failure *failure)
{
	struct failure_place place;
	TEXT_COPY(place.text, failure->workload);
	if (*failure->kind)
		TEXT_APPEND(place.text, " on %s memory", failure->kind);
	return place;
}

bool failure_is_alike(const struct failure *first, const struct failure *second)
{
	return first->category == second->category && first->severity == second->severity &&
	       strcmp(first->device, second->device) == 0 && strcmp(first->workload, second->workload) == 0 &&
	       strcmp(first->kind, second->kind) == 0 && strcmp(first->known_issue, second->known_issue) == 0 &&
	       first->known_issue_line == second->known_issue_line &&
	       (*first->workload || strcmp(first->check, second->check) == 0);
}

bool failure_is_repeat(const struct failure *first, const struct failure *second)
{
	return failure_is_alike(first, second) && strcmp(first->check, second->check) == 0;
}

#define NUMBER(field) .key = #field, .offset = offsetof(struct failure, field)

/* The members that are left out while unknown. */
static const struct number {
	const char *key;
	size_t offset;
	bool is_hex;
} numbers[] = {
	{ NUMBER(seed), true },   { NUMBER(round) },          { NUMBER(block) },        { NUMBER(address), true },
	{ NUMBER(offset), true }, { NUMBER(expected), true }, { NUMBER(actual), true },
};

static void write_ids(json_t *object, const char *key, const char (*ids)[NAME_SIZE], size_t room)
{
	json_auto_t *array = json_array();
	for (size_t i = 0; i < room && *ids[i]; i++)
		json_array_append_new(array, json_string(ids[i]));
	if (json_array_size(array) > 0)
		json_object_set(object, key, array);
}

static void read_ids(const json_t *object, const char *key, char (*ids)[NAME_SIZE], size_t room)
{
	for (size_t i = 0; i < room; i++)
		TEXT_COPY(ids[i], element_text(json_object_get(object, key), i));
}

json_t *failure_to_json(const struct failure *failure)
{
	json_t *object = json_object();
	member_set_count(object, "id", failure->id);
	member_set_text(object, "time", clock_format(failure->time).text);
	member_set_text(object, "device", failure->device);
	write_ids(object, "peers", failure->peers, COUNT_OF(failure->peers));
	write_ids(object, "between", failure->between, COUNT_OF(failure->between));
	member_set_text(object, "workload", failure->workload);
	member_set_text(object, "kind", failure->kind);
	member_set_text(object, "class", failure_class_name(failure->category));
	member_set_text(object, "severity", failure_severity(failure));
	member_set_text(object, "check", failure->check);
	member_set_count(object, "count", failure->count);
	member_set_text(object, "message", failure->message);
	member_set_text(object, "known_issue", failure->known_issue);
	if (failure->known_issue_line)
		member_set_count(object, "known_issue_line", failure->known_issue_line);
	member_set_text(object, "stderr", failure->standard_error);
	advice_write(failure_advice(failure), object);
	for (const struct number *row = numbers; row < numbers + COUNT_OF(numbers); row++) {
		const struct maybe *number = (const struct maybe *)((const char *)failure + row->offset);
		if (number->known)
			(row->is_hex ? member_set_hex : member_set_count)(object, row->key, number->value);
	}
	if (failure->diagnosis.cause != CAUSE_NOT_EXAMINED)
		json_object_set_new(object, "diagnosis", diagnosis_to_json(&failure->diagnosis));
	reading_write(&failure->sensors, object, "sensors");
	return object;
}

int failure_from_json(struct failure *failure, const json_t *object)
{
	enum failure_class category = 0;
	while (category < CLASS_COUNT && strcmp(classes[category].name, member_text(object, "class")) != 0)
		category++;
	if (category == CLASS_COUNT || member_count(object, "count") == 0)
		return -EINVAL;

	*failure = (struct failure){ .category = category, .count = member_count(object, "count") };
	failure->severity = member_is(object, "severity", "warning") ? SEVERITY_WARNING : SEVERITY_FAILURE;
	TEXT_COPY(failure->check, member_text(object, "check"));
	TEXT_COPY(failure->message, member_text(object, "message"));
	TEXT_COPY(failure->known_issue, member_text(object, "known_issue"));
	snprintf(failure->standard_error, sizeof failure->standard_error, "%s", member_text(object, "stderr"));
	read_ids(object, "peers", failure->peers, COUNT_OF(failure->peers));
	read_ids(object, "between", failure->between, COUNT_OF(failure->between));
	TEXT_COPY(failure->workload, member_text(object, "workload"));
	TEXT_COPY(failure->kind, member_text(object, "kind"));
	for (const struct number *row = numbers; row < numbers + COUNT_OF(numbers); row++) {
		struct maybe *number = (struct maybe *)((char *)failure + row->offset);
		number->value = member_count(object, row->key);
		number->known = row->is_hex ? member_hex(object, row->key, &number->value)
					    : json_object_get(object, row->key) != NULL;
	}
	diagnosis_from_json(&failure->diagnosis, json_object_get(object, "diagnosis"));
	return 0;
}

int failure_restore(struct failure *failure, const json_t *object)
{
	const int r = failure_from_json(failure, object);
	if (r < 0)
		return r;
	failure->id = member_count(object, "id");
	failure->known_issue_line = member_count(object, "known_issue_line");
	failure->time = clock_parse(member_text(object, "time"));
	failure->sensors = reading_from_json(json_object_get(object, "sensors"));
	TEXT_COPY(failure->device, member_text(object, "device"));
	return 0;
}
