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

static void print_pair(const json_t *pair, int kind_width, FILE *out)
{
	const char *name = member_text(pair, "name");
	const char *kind = member_text(pair, "kind");
	const char *state = member_text(pair, "state");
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

	report_line(out, "  %-8s %-*s %6s %10s %10s %10s %8" PRIu64 "%s", name, kind_width, kind,
		    units_count(member_count(pair, "rounds")).text, units_count(member_count(pair, "operations")).text,
		    units_size(member_count(pair, "bytes_moved")).text,
		    units_size(member_count(pair, "bytes_verified")).text, member_count(pair, "failures"), remarks);
}

static bool is_skipped(const json_t *pair)
{
	return strcmp(member_text(pair, "state"), "skipped") == 0;
}

static bool kind_has_one_reason(const json_t *pairs, const json_t *example)
{
	for (size_t i = 0; i < json_array_size(pairs); i++) {
		const json_t *pair = json_array_get(pairs, i);
		if (strcmp(member_text(pair, "kind"), member_text(example, "kind")) == 0 &&
		    (!is_skipped(pair) || strcmp(member_text(pair, "reason"), member_text(example, "reason")) != 0))
			return false;
	}
	return true;
}

/* One line for each reason, with the kinds that it rules out altogether, or else the workloads and their kinds. */
static void print_skips(const json_t *pairs, const char *reason, FILE *out)
{
	json_auto_t *workloads = json_array();
	json_auto_t *kinds = json_array();
	char workload_names[512] = "";
	char kind_names[1024] = "";
	bool whole_kinds = true;
	for (size_t i = 0; i < json_array_size(pairs); i++) {
		const json_t *pair = json_array_get(pairs, i);
		if (!is_skipped(pair) || strcmp(member_text(pair, "reason"), reason) != 0)
			continue;
		if (sentences_add(workloads, member_text(pair, "name")))
			TEXT_APPEND(workload_names, "%s%s", *workload_names ? ", " : "", member_text(pair, "name"));
		if (sentences_add(kinds, member_text(pair, "kind"))) {
			TEXT_APPEND(kind_names, "%s%s", *kind_names ? ", " : "", member_text(pair, "kind"));
			whole_kinds &= kind_has_one_reason(pairs, pair);
		}
	}
	report_line(out, "  skipped: %s%s%s: %s", whole_kinds ? "" : workload_names, whole_kinds ? "" : " on ",
		    kind_names, reason);
}

static void print_pairs(const json_t *pairs, FILE *out)
{
	json_auto_t *reasons = json_array();
	int kind_width = (int)strlen("fine-atomic");
	for (size_t i = 0; i < json_array_size(pairs); i++) {
		const json_t *pair = json_array_get(pairs, i);
		if (is_skipped(pair))
			sentences_add(reasons, member_text(pair, "reason"));
		else
			kind_width = (int)larger((uint64_t)kind_width, strlen(member_text(pair, "kind")));
	}
	report_line(out, "  %-8s %-*s %6s %10s %10s %10s %8s", "WORKLOAD", kind_width, "KIND", "ROUNDS", "OPERATIONS",
		    "MOVED", "VERIFIED", "FAILURES");
	for (size_t i = 0; i < json_array_size(pairs); i++)
		if (!is_skipped(json_array_get(pairs, i)))
			print_pair(json_array_get(pairs, i), kind_width, out);
	for (size_t i = 0; i < json_array_size(reasons); i++)
		print_skips(pairs, element_text(reasons, i), out);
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
	print_pairs(pairs, out);
}

static bool repeats_a_check(const json_t *records, size_t index)
{
	const json_t *record = json_array_get(records, index);
	for (size_t i = 0; i < index; i++)
		if (json_equal(json_object_get(json_array_get(records, i), "check"), json_object_get(record, "check")))
			return true;
	return false;
}

/* Failures come first. Of a warning, which a driver may earn in every round, one record a check says enough. */
static json_t *choose_records(const json_t *records)
{
	json_t *chosen = json_array();
	for (size_t pass = 0; pass < 2; pass++)
		for (size_t i = 0; i < json_array_size(records) && json_array_size(chosen) < RECORDS_SHOWN; i++) {
			json_t *record = json_array_get(records, i);
			const bool is_warning = strcmp(member_text(record, "severity"), "warning") == 0;
			if (is_warning ? pass == 1 && !repeats_a_check(records, i) : pass == 0)
				json_array_append(chosen, record);
		}
	return chosen;
}

static void print_records(const json_t *all_records, FILE *out)
{
	json_auto_t *records = choose_records(all_records);
	if (json_array_size(records) > 0)
		fputs("\nRecords:\n", out);
	for (size_t i = 0; i < json_array_size(records); i++) {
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
	if (json_array_size(all_records) > json_array_size(records))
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
