#include "report/lists.h"

#include <inttypes.h>

#include "base/json_util.h"
#include "base/text.h"
#include "base/units.h"
#include "report/text.h"

void report_runs(const json_t *page, FILE *out)
{
	report_line(out, "%6s  %-20s  %-7s  %-10s  %11s  %7s  %s", "RUN", "STARTED", "STATE", "VERDICT", "TESTED",
		    "DEVICES", "LABEL");
	FOR_EACH(run, json_object_get(page, "runs"))
		report_line(out, "%6" PRIu64 "  %-20s  %-7s  %-10s  %11s  %7zu  %s", member_count(run, "id"),
			    member_text(run, "started"), member_text(run, "state"), member_text(run, "verdict"),
			    units_duration(member_usec(run, "tested_seconds")).text,
			    json_array_size(json_object_get(run, "devices")),
			    member_text(json_object_get(run, "plan"), "label"));
	if (member_count(page, "next"))
		fputs("There are more; --limit shows them.\n", out);
}

static void print_record(const json_t *record, FILE *out)
{
	report_line(out, "%" PRIu64 ". %s %s %s (%s), count %" PRIu64, member_count(record, "id"),
		    member_text(record, "time"), member_text(record, "severity"), member_text(record, "class"),
		    member_text(record, "check"), member_count(record, "count"));

	static const char *const keys[] = { "device", "workload", "kind", "offset", "expected", "actual" };
	char place[1024] = "";
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (*member_text(record, keys[i]))
			TEXT_APPEND(place, "%s%s %s", *place ? ", " : "", keys[i], member_text(record, keys[i]));
	if (json_object_get(record, "round"))
		TEXT_APPEND(place, ", round %" PRIu64, member_count(record, "round"));
	if (*place)
		report_line(out, "   %s", place);
	report_record_details(record, "   ", out);
}

void report_failures(const json_t *page, FILE *out)
{
	const json_t *records = json_object_get(page, "failures");
	if (json_array_size(records) == 0)
		fputs("The run has no failure records.\n", out);
	FOR_EACH(record, records)
		print_record(record, out);
}

void report_history(const json_t *inventory, FILE *out)
{
	FOR_EACH(device, json_object_get(inventory, "history")) {
		const uint64_t runs = member_count(device, "runs");
		const uint64_t failures = member_count(device, "failures");
		char line[1024];
		TEXT_FORMAT(line, "Device %s: %s tested in %" PRIu64 " run%s, %" PRIu64 " failure%s",
			    member_text(device, "id"), units_duration(member_usec(device, "tested_seconds")).text, runs,
			    text_plural(runs), failures, text_plural(failures));
		if (*member_text(device, "last_verdict"))
			TEXT_APPEND(line, ", last verdict %s", member_text(device, "last_verdict"));
		if (member_count(device, "last_failed_run"))
			TEXT_APPEND(line, ", last failed in run %" PRIu64, member_count(device, "last_failed_run"));
		report_line(out, "%s.", line);
	}
}
