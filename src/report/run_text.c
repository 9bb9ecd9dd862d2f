#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "model/device.h"
#include "model/json_util.h"
#include "report/text.h"

enum {
	RECORDS_SHOWN = 10
};

void report_line(FILE *out, const char *format, ...)
{
	char line[2048];
	va_list arguments;
	va_start(arguments, format);
	text_vformat(line, sizeof line, format, arguments);
	va_end(arguments);
	fprintf(out, "%s\n", line);
}

void report_device_heading(const json_t *device, FILE *out)
{
	struct device identity;
	device_from_json(&identity, device);
	report_line(out, "%s: %s", device_title(&identity).text, identity.name);
}

static void print_pair(const json_t *pair, FILE *out)
{
	const char *name = member_text(pair, "name");
	const char *kind = member_text(pair, "kind");
	const char *state = member_text(pair, "state");
	if (strcmp(state, "skipped") == 0) {
		report_line(out, "  %-8s %-11s skipped: %s", name, kind, member_text(pair, "reason"));
		return;
	}
	char remarks[512] = "";
	if (strcmp(state, "ran") != 0)
		TEXT_APPEND(remarks, "  %s%s%s", state, *member_text(pair, "reason") ? ": " : "",
			    member_text(pair, "reason"));
	else if (*member_text(pair, "mode"))
		TEXT_APPEND(remarks, "  %s", member_text(pair, "mode"));
	static const char *const rare_counts[] = { "warnings", "inconclusive", "refused" };
	for (size_t i = 0; i < COUNT_OF(rare_counts); i++)
		if (member_count(pair, rare_counts[i]))
			TEXT_APPEND(remarks, "  %s: %" PRIu64, rare_counts[i], member_count(pair, rare_counts[i]));

	report_line(out, "  %-8s %-11s %6s %10s %10s %10s %8" PRIu64 "%s", name, kind,
		    units_count(member_count(pair, "rounds")).text, units_count(member_count(pair, "operations")).text,
		    units_size(member_count(pair, "bytes_moved")).text,
		    units_size(member_count(pair, "bytes_verified")).text, member_count(pair, "failures"), remarks);
}

static void print_device(const json_t *device, FILE *out)
{
	const json_t *pairs = json_object_get(device, "workloads");
	const uint64_t tested_usec = member_usec(device, "tested_seconds");
	const uint64_t memory = member_count(device, "memory_bytes");
	const uint64_t covered = member_count(device, "covered_bytes");
	double moved = 0;
	for (size_t i = 0; i < json_array_size(pairs); i++)
		moved += (double)member_count(json_array_get(pairs, i), "bytes_moved");

	fputc('\n', out);
	report_device_heading(device, out);
	report_line(out, "  %s after %s at %.1f GB/s; covered %s of %s (%.1f%%)", member_text(device, "verdict"),
		    units_duration(tested_usec).text, tested_usec ? moved / (double)tested_usec / 1e3 : 0,
		    units_size(covered).text, units_size(memory).text,
		    memory ? 100.0 * (double)covered / (double)memory : 0);
	const json_t *notes = json_object_get(device, "notes");
	for (size_t i = 0; i < json_array_size(notes); i++)
		report_line(out, "  note: %s", element_text(notes, i));

	report_line(out, "  %-8s %-11s %6s %10s %10s %10s %8s", "WORKLOAD", "KIND", "ROUNDS", "OPERATIONS", "MOVED",
		    "VERIFIED", "FAILURES");
	for (size_t i = 0; i < json_array_size(pairs); i++)
		print_pair(json_array_get(pairs, i), out);
}

static void print_records(const json_t *records, FILE *out)
{
	if (json_array_size(records) > 0)
		fputs("\nRecords:\n", out);
	for (size_t i = 0; i < smaller(json_array_size(records), RECORDS_SHOWN); i++) {
		const json_t *record = json_array_get(records, i);
		char place[512] = "";
		if (*member_text(record, "workload"))
			TEXT_APPEND(place, " in %s on %s, round %" PRIu64, member_text(record, "workload"),
				    member_text(record, "kind"), member_count(record, "round"));
		if (*member_text(record, "offset"))
			TEXT_APPEND(place, ", offset %s", member_text(record, "offset"));
		if (member_count(record, "count") > 1)
			TEXT_APPEND(place, ", %" PRIu64 " times", member_count(record, "count"));
		report_line(out, "  %s %s (%s)%s", member_text(record, "time"), member_text(record, "class"),
			    member_text(record, "check"), place);
		report_line(out, "    %s", member_text(record, "message"));
	}
	if (json_array_size(records) > RECORDS_SHOWN)
		fputs("  There are more; --json shows them.\n", out);
}

void report_run(const json_t *run, FILE *out)
{
	const json_t *plan = json_object_get(run, "plan");
	report_line(out, "Run %" PRIu64 " on %s, started %s, seed %s%s%s", member_count(run, "id"),
		    member_text(json_object_get(run, "host"), "name"), member_text(run, "started"),
		    member_text(plan, "seed"), *member_text(plan, "label") ? ": " : "", member_text(plan, "label"));

	const json_t *devices = json_object_get(run, "devices");
	for (size_t i = 0; i < json_array_size(devices); i++)
		print_device(json_array_get(devices, i), out);
	print_records(json_object_get(run, "failures"), out);

	fputc('\n', out);
	report_line(out, "Verdict: %s", member_text(run, "verdict"));
	const json_t *reasons = json_object_get(run, "reasons");
	for (size_t i = 0; i < json_array_size(reasons); i++)
		report_line(out, "  - %s", element_text(reasons, i));
}
