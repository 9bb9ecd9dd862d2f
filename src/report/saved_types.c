#include "report/saved_types.h"

#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/json_util.h"
#include "base/macros.h"
#include "base/text.h"

enum value_type {
	VALUE_ANY,
	VALUE_TEXT,
	VALUE_TIME,
	VALUE_WHOLE,
	VALUE_NUMBER,
	VALUE_FLAG,
	VALUE_LIST,
	VALUE_OBJECT,
};

static const char *const type_names[] = {
	[VALUE_TEXT] = "a string",        [VALUE_TIME] = "a time such as 2026-01-31T12:00:00Z",
	[VALUE_WHOLE] = "a whole number", [VALUE_NUMBER] = "a number",
	[VALUE_FLAG] = "true or false",   [VALUE_LIST] = "a list",
	[VALUE_OBJECT] = "an object",
};

/* Patterns for a member's name, and for that of the object or list that it is in. The first row that fits counts. */
static const struct rule {
	const char *holder;
	const char *name;
	enum value_type type;
} rules[] = {
	{ "plan", "@(strict|stop_on_failure|avoid_known_bugs)", VALUE_FLAG },
	{ "plan", "@(label|profile|seed)", VALUE_TEXT },
	{ "plan", "*", VALUE_ANY },
	{ "measured", "*", VALUE_WHOLE },
	{ "devices", "id", VALUE_TEXT },
	{ "run", "failures", VALUE_LIST },
	{ "sensors*", "@(lost|remap_*|repair_pending|ecc_enabled*|*_exceeded|*_corrupt)", VALUE_FLAG },
	{ "sensors*", "@(*_celsius|*_mhz|*_bits|*_usec|*ecc_*|rows_*|pages_*|pcie_*|nvlink*|worker_*)", VALUE_WHOLE },
	{ "*", "@(*_seconds|*_watts)", VALUE_NUMBER },
	{ "*", "@(started|ended|time)", VALUE_TIME },
	{ "*", "@(in_host_memory|svm)", VALUE_FLAG },
	{ "run", "@(check|stopped)", VALUE_FLAG },
	{ "*", "@(plan|host|sensors*|measured|diagnosis)", VALUE_OBJECT },
	{ "*", "@(reasons|findings|records|checks|devices|samples|workloads|notes|unwatched|throttle|bits|ranges)",
	  VALUE_LIST },
	{ "*",
	  "@(id|record|index|threads|failures|warnings|count|round|rounds|block|*_bytes|bytes_*|*operations*|*_"
	  "outcomes|"
	  "overlaps|inconclusive|refused|machine_crashes|bit|to_one|to_zero|range_count|length|stride|processes|"
	  "busy_percent)",
	  VALUE_WHOLE },
	{ "*",
	  "@(name|kernel|version|state|verdict|action|advice|type|platform|driver|opencl|uuid|pci|unusable|phase|"
	  "serial|part_number|firmware|slot|chassis_serial|"
	  "vbios|what|kind|reason|mode|device|workload|class|severity|check|message|known_issue|stderr|seed|address|"
	  "offset|expected|actual|summary|cause|origin|incomplete_action|effect|title)",
	  VALUE_TEXT },
};

struct walk {
	json_t *known_types; /* by holder and name, since a long run has very many members and few names */
	struct error *error;
};

static enum value_type type_of(const struct walk *walk, const char *holder, const char *name)
{
	char key[160];
	TEXT_FORMAT(key, "%s.%s", holder, name);
	const json_t *known = json_object_get(walk->known_types, key);
	if (known)
		return (enum value_type)json_integer_value(known);
	enum value_type type = VALUE_ANY;
	for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
		if (fnmatch(rule->holder, holder, 0) == 0 && fnmatch(rule->name, name, FNM_EXTMATCH) == 0) {
			type = rule->type;
			break;
		}
	member_set_count(walk->known_types, key, type);
	return type;
}

/* A tool that reads numbers as doubles rounds the largest count up to 2^63. */
static json_t *as_whole(json_t *value)
{
	const double number = json_real_value(value);
	if (!json_is_real(value) || number != floor(number) || fabs(number) > 0x1p63)
		return json_is_integer(value) ? json_incref(value) : NULL;
	return json_integer(number < 0x1p63 ? (json_int_t)number : INT64_MAX);
}

/* A new reference, or NULL if the value is not of this type. */
static json_t *as_type(json_t *value, enum value_type type)
{
	switch (type) {
	case VALUE_TEXT:
		return json_is_string(value) ? json_incref(value) : NULL;
	case VALUE_WHOLE:
		return as_whole(value);
	case VALUE_NUMBER:
		return json_is_number(value) ? json_real(json_number_value(value)) : NULL;
	case VALUE_FLAG:
		return json_is_boolean(value) ? json_incref(value) : NULL;
	case VALUE_LIST:
		return json_is_array(value) ? json_incref(value) : NULL;
	case VALUE_OBJECT:
		return json_is_object(value) ? json_incref(value) : NULL;
	case VALUE_TIME: {
		const time_t time = clock_parse(text_of(value));
		return time ? json_string(clock_format(time).text) : NULL;
	}
	default: {
		json_t *whole = as_whole(value);
		return whole ? whole : json_incref(value);
	}
	}
}

static int restore_object(const struct walk *walk, json_t *object, const char *holder, const char *path);

/* NOLINTNEXTLINE(misc-no-recursion): it follows only the members that the rules name */
static int restore_list(const struct walk *walk, json_t *list, const char *name, const char *path)
{
	const bool of_texts = fnmatch("@(reasons|notes|throttle|checks)", name, FNM_EXTMATCH) == 0;
	const enum value_type type = of_texts ? VALUE_TEXT : strcmp(name, "records") == 0 ? VALUE_WHOLE : VALUE_OBJECT;
	FOR_EACH(item, list) {
		char place[160];
		TEXT_FORMAT(place, "%s[%zu]", path, item_index);
		json_t *restored = as_type(item, type);
		if (!restored)
			return error_set(walk->error, -EINVAL, "'%s' is not %s", place, type_names[type]);
		json_array_set_new(list, item_index, restored);
		if (restore_object(walk, restored, name, place) < 0)
			return -EINVAL;
	}
	return 0;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static int restore_object(const struct walk *walk, json_t *object, const char *holder, const char *path)
{
	const char *name = NULL;
	json_t *value = NULL;
	json_object_foreach(object, name, value) {
		const enum value_type type = json_is_null(value) ? VALUE_ANY : type_of(walk, holder, name);
		json_t *restored = as_type(value, type);
		char place[160];
		TEXT_FORMAT(place, "%s%s%s", path, *path ? "." : "", name);
		if (!restored)
			return error_set(walk->error, -EINVAL, "'%s' is not %s", place, type_names[type]);
		json_object_set_new(object, name, restored);
		if ((type == VALUE_OBJECT && restore_object(walk, restored, name, place) < 0) ||
		    (type == VALUE_LIST && restore_list(walk, restored, name, place) < 0))
			return -EINVAL;
	}
	return 0;
}

int saved_types_restore(json_t *run, struct error *error)
{
	json_auto_t *known_types = json_object();
	return restore_object(&(struct walk){ known_types, error }, run, "run", "");
}
