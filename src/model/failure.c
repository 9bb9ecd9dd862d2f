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
	[CLASS_DEGRADED] = { "degraded", "shortfall from the card's rating", "shortfalls from the card's rating" },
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

const char *failure_severity(const struct failure *failure)
{
	return failure_is_warning(failure) ? "warning" : "failure";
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
	       strcmp(first->kind, second->kind) == 0 && strcmp(first->known_issue, second->known_issue) == 0;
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

json_t *failure_to_json(const struct failure *failure)
{
	json_t *object = json_object();
	member_set_count(object, "id", failure->id);
	member_set_text(object, "time", clock_format(failure->time).text);
	member_set_text(object, "device", failure->device);
	member_set_text(object, "workload", failure->workload);
	member_set_text(object, "kind", failure->kind);
	member_set_text(object, "class", failure_class_name(failure->category));
	member_set_text(object, "severity", failure_severity(failure));
	member_set_text(object, "check", failure->check);
	member_set_count(object, "count", failure->count);
	member_set_text(object, "message", failure->message);
	member_set_text(object, "known_issue", failure->known_issue);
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
	failure->time = clock_parse(member_text(object, "time"));
	failure->sensors = reading_from_json(json_object_get(object, "sensors"));
	TEXT_COPY(failure->device, member_text(object, "device"));
	return 0;
}
