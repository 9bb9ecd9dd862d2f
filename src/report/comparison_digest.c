#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/json_util.h"
#include "base/text.h"
#include "base/units.h"
#include "model/run.h"
#include "report/comparison.h"
#include "report/records.h"
#include "report/saved_run.h"

/* In a shorter run, the rate depends on whose turn came last. */
#define LONG_RUN (10 * MINUTE)

static int by_name(const void *first, const void *second)
{
	return strcmp(*(const char *const *)first, *(const char *const *)second);
}

static void append_option(char *text, size_t size, const char *key, const json_t *value)
{
	text_append(text, size, ", %s ", key);
	if (json_is_string(value))
		text_append(text, size, "%s", json_string_value(value));
	if (json_is_number(value))
		text_append(text, size, "%g", json_number_value(value));
	if (json_is_boolean(value))
		text_append(text, size, "%s", json_is_true(value) ? "true" : "false");
	/* The order of a list makes no difference to the load. */
	const char *names[MAX_LIST_ITEMS];
	const size_t count = smaller(json_array_size(value), COUNT_OF(names));
	for (size_t i = 0; i < count; i++)
		names[i] = element_text(value, i);
	qsort(names, count, sizeof *names, by_name);
	for (size_t i = 0; i < count; i++)
		text_append(text, size, "%s%s", i ? "+" : "", names[i]);
}

/* The options that bear on speed and heat, where they are not the default. */
static json_t *describe_load(const json_t *plan)
{
	static const char *const options[][2] = {
		{ "workloads", "all" }, { "kinds", "all" },    { "emphasis", "even" },
		{ "memory", "auto" },   { "threads", "auto" }, { "max_size", "auto" }
	};
	uint64_t usec = 0;
	const bool is_short = units_parse_duration(member_text(plan, "duration"), &usec) == 0 && usec < LONG_RUN;
	char text[2048];
	TEXT_FORMAT(text, "duration %s%s", units_exact_duration(is_short ? usec : LONG_RUN).text,
		    is_short ? "" : " or more");
	for (size_t i = 0; i < COUNT_OF(options); i++) {
		const json_t *value = json_object_get(plan, options[i][0]);
		const bool is_default =
			member_is(plan, options[i][0], options[i][1]) ||
			(json_array_size(value) == 1 && strcmp(element_text(value, 0), options[i][1]) == 0);
		if (value && !is_default)
			append_option(text, sizeof text, options[i][0], value);
	}
	if (json_is_boolean(json_object_get(plan, "background_load")))
		append_option(text, sizeof text, "background_load", json_object_get(plan, "background_load"));
	if (json_is_false(json_object_get(plan, "avoid_known_bugs")))
		append_option(text, sizeof text, "avoid_known_bugs", json_false());
	return json_string(text);
}

/* The rate of each pair that the device offers, or null if it was not tested. */
static json_t *rate_pairs(const json_t *device)
{
	const double seconds = (double)member_usec(device, "tested_seconds") / SECOND;
	json_t *rates = json_object();
	FOR_EACH(pair, json_object_get(device, "workloads")) {
		if (member_is(pair, "state", "skipped") || member_is(pair, "name", BACKGROUND_WORKLOAD))
			continue;
		char name[256];
		TEXT_FORMAT(name, "%s on %s", member_text(pair, "name"), member_text(pair, "kind"));
		json_object_set_new(rates, name,
				    saved_pair_was_tested(pair) && seconds > 0
					    ? json_real((double)member_count(pair, "bytes_moved") / seconds)
					    : json_null());
	}
	return rates;
}

/* The severity of each check that has a record. */
static json_t *list_checks(const json_t *run, const json_t *device)
{
	json_auto_t *records = saved_items_of(run, "failures", device);
	json_t *checks = json_object();
	FOR_EACH(record, records)
		member_set_text(checks, member_text(record, "check"), member_text(record, "severity"));
	return checks;
}

/* Of the device, or with NULL of the host. Each check is given once, and the driver's own faults not at all. */
static json_t *list_warnings(const json_t *run, const json_t *device)
{
	static const char *const texts[] = { "check", "class", "message", "action" };
	json_auto_t *records = saved_items_of(run, "failures", device);
	json_auto_t *folded = records_folded_warnings(records);
	json_t *warnings = json_array();
	FOR_EACH(record, folded) {
		if (!member_is(record, "class", "hardware") && !member_is(record, "class", "degraded") &&
		    !member_is(record, "class", "slowdown") && !member_is(record, "check", "machine.alive"))
			continue;
		json_t *warning = json_object();
		for (size_t i = 0; i < COUNT_OF(texts); i++)
			member_set_text(warning, texts[i], member_text(record, texts[i]));
		member_set_count(warning, "count", member_count(record, "count"));
		json_array_append_new(warnings, warning);
	}
	return warnings;
}

static json_t *digest_device(const json_t *run, const json_t *device, const char *file)
{
	static const char *const texts[] = { "id", "uuid", "name", "serial", "pci", "driver", "verdict", "action" };
	static const char *const sensors[] = { "core_celsius", "memory_celsius", "power_watts" };
	json_t *digest = json_pack("{ssssss}", "file", file, "host", member_text(json_object_get(run, "host"), "name"),
				   "device", saved_device_title(device).text);
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		member_set_text(digest, texts[i], member_text(device, texts[i]));
	member_set_text(digest, "started", member_text(run, "started"));
	member_set_text(digest, "ended", member_text(run, "ended"));
	member_set_count(digest, "failures", member_count(device, "failures"));
	member_set_seconds(digest, "tested_seconds", member_usec(device, "tested_seconds"));
	json_object_set_new(digest, "bytes_per_second", json_real(round(saved_device_rate(device))));
	for (size_t i = 0; i < COUNT_OF(sensors); i++) {
		const double peak = saved_device_peak(run, device, sensors[i]);
		if (!isnan(peak))
			json_object_set_new(digest, sensors[i], json_real(peak));
	}
	const struct measures measured = measures_from_json(json_object_get(device, "measured"));
	json_object_update_new(digest, measures_to_json(&measured));
	json_object_set_new(digest, "pairs", rate_pairs(device));
	json_object_set_new(digest, "checks", list_checks(run, device));
	json_object_set_new(digest, "warnings", list_warnings(run, device));
	return digest;
}

json_t *comparison_digest(const json_t *run, const char *file)
{
	char printable[4096];
	TEXT_COPY(printable, file);
	json_t *digests = json_array();
	json_auto_t *load = describe_load(json_object_get(run, "plan"));
	FOR_EACH(device, json_object_get(run, "devices")) {
		json_t *digest = digest_device(run, device, printable);
		json_object_set(digest, "plan", load);
		json_array_append_new(digests, digest);
	}
	return json_pack("{ss ss ss ss so so}", "file", printable, "host",
			 member_text(json_object_get(run, "host"), "name"), "verdict", member_text(run, "verdict"),
			 "reason", element_text(json_object_get(run, "reasons"), 0), "devices", digests, "warnings",
			 list_warnings(run, NULL));
}
