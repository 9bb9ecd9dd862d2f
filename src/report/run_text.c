/* All of a run as text, after its summary. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/json_util.h"
#include "base/text.h"
#include "base/units.h"
#include "model/measures.h"
#include "report/card_facts.h"
#include "report/device_line.h"
#include "report/pairs.h"
#include "report/records.h"
#include "report/saved_run.h"
#include "report/text.h"

void report_device_heading(const json_t *device, FILE *out)
{
	report_line(out, "%s: %s", saved_device_title(device).text, member_text(device, "name"));
}

void report_record_details(const json_t *record, const char *indent, FILE *out)
{
	report_line(out, "%s%s", indent, member_text(record, "message"));
	if (*record_diagnosis(record))
		report_line(out, "%sdiagnosis: %s", indent, record_diagnosis(record));
	if (*member_text(record, "known_issue"))
		report_line(out, "%sknown issue: %s", indent, member_text(record, "known_issue"));
	for (const char *line = member_text(record, "stderr"); *line; line += strspn(line, "\n")) {
		const int length = (int)strcspn(line, "\n");
		report_line(out, "%sstderr: %.*s", indent, length, line);
		line += length;
	}
	if (*member_text(record, "action"))
		report_line(out, "%saction: %s. %s", indent, member_text(record, "action"),
			    member_text(record, "advice"));
}

static void print_pair(const json_t *pair, int kind_width, FILE *out)
{
	report_line(out, "  %-8s %-*s %6s %10s %10s %10s %8" PRIu64 "%s", member_text(pair, "name"), kind_width,
		    member_text(pair, "kind"), units_count(member_count(pair, "rounds")).text,
		    units_count(member_count(pair, "operations")).text,
		    units_size(member_count(pair, "bytes_moved")).text,
		    units_size(member_count(pair, "bytes_verified")).text, member_count(pair, "failures"),
		    pair_remarks(pair, "  ").text);
}

static void print_pairs(const json_t *pairs, FILE *out)
{
	json_auto_t *skips = pairs_skips(pairs);
	int kind_width = (int)strlen("fine-atomic");
	FOR_EACH(pair, pairs)
		if (!member_is(pair, "state", "skipped"))
			kind_width = (int)larger((uint64_t)kind_width, strlen(member_text(pair, "kind")));
	report_line(out, "  %-8s %-*s %6s %10s %10s %10s %8s", "WORKLOAD", kind_width, "KIND", "ROUNDS", "OPERATIONS",
		    "MOVED", "VERIFIED", "FAILURES");
	FOR_EACH(pair, pairs)
		if (!member_is(pair, "state", "skipped"))
			print_pair(pair, kind_width, out);
	FOR_EACH(skip, skips)
		report_line(out, "  skipped: %s: %s", member_text(skip, "what"), member_text(skip, "reason"));
}

static void print_card(const json_t *run, const json_t *device, FILE *out)
{
	static const char *const peaks[][3] = { { "core ", "core_celsius", "C" },
						{ "memory ", "memory_celsius", "C" },
						{ "", "power_watts", "W" } };
	char line[1024] = "";
	for (const struct device_fact *fact = device_facts; fact->key; fact++)
		if (*member_text(device, fact->key))
			TEXT_APPEND(line, "%s%s %s", *line ? "; " : "", fact->title, member_text(device, fact->key));
	if (*line)
		report_line(out, "  %s", line);

	*line = '\0';
	for (size_t i = 0; i < COUNT_OF(peaks); i++) {
		const double peak = saved_device_peak(run, device, peaks[i][1]);
		if (!isnan(peak))
			TEXT_APPEND(line, "%s%s%.0f %s", *line ? ", " : "", peaks[i][0], peak, peaks[i][2]);
	}
	if (*line)
		report_line(out, "  %s: %s",
			    json_object_get(run, "samples") || json_object_get(device, "sensors_peak") ? "peak"
												       : "last reading",
			    line);
}

static void print_measures(const json_t *measured, FILE *out)
{
	char line[1024] = "";
	for (const struct figure *figure = figures; figure < figures + MEASURE_COUNT; figure++)
		if (json_object_get(measured, figure->key))
			TEXT_APPEND(line, "%s%s %s", *line ? ", " : "", figure->title,
				    figure_format(figure, (double)member_count(measured, figure->key)).text);
	if (*line)
		report_line(out, "  measured: %s", line);
}

static void print_device(const json_t *run, const json_t *device, FILE *out)
{
	const json_t *pairs = json_object_get(device, "workloads");
	const uint64_t tested_usec = member_usec(device, "tested_seconds");
	const uint64_t memory = member_count(device, "memory_bytes");
	const uint64_t covered = member_count(device, "covered_bytes");

	fputc('\n', out);
	report_device_heading(device, out);
	print_card(run, device, out);
	if (member_flag(run, "check"))
		report_line(out, "  %s at rest", member_text(device, "verdict"));
	else
		report_line(out, "  %s after %s at %.1f GB/s; covered %s of %s (%.1f%%)",
			    member_text(device, "verdict"), units_duration(tested_usec).text,
			    saved_device_rate(device) / 1e9, units_size(covered).text, units_size(memory).text,
			    memory ? 100.0 * (double)covered / (double)memory : 0);
	print_measures(json_object_get(device, "measured"), out);
	FOR_EACH(note, json_object_get(device, "notes"))
		report_line(out, "  note: %s", text_of(note));
	json_auto_t *unwatched = saved_unwatched(run, device);
	FOR_EACH(sentence, unwatched)
		report_line(out, "  not watched: %s", text_of(sentence));
	if (!member_flag(run, "check"))
		print_pairs(pairs, out);
}

static void print_records(const json_t *run, FILE *out)
{
	const json_t *all_records = json_object_get(run, "failures");
	const json_t *devices = json_object_get(run, "devices");
	json_auto_t *records = records_failures(all_records);
	json_auto_t *warnings = records_folded_warnings(all_records);
	json_array_extend(records, warnings);
	if (json_array_size(records) > 0)
		fputs("\nRecords:\n", out);
	FOR_EACH(record, records) {
		char place[512] = "";
		for (size_t d = 0; d < json_array_size(devices) && json_array_size(devices) > 1; d++)
			if (member_is(record, "device", member_text(json_array_get(devices, d), "id")))
				TEXT_FORMAT(place, " of %s", saved_device_title(json_array_get(devices, d)).text);
		TEXT_APPEND(place, "%s", record_place_and_repeats(record).text);
		report_line(out, "  %s %s%s (%s)%s", member_text(record, "time"),
			    record_is_warning(record) ? "warning: " : "", member_text(record, "class"),
			    member_text(record, "check"), place);
		report_record_details(record, "    ", out);
	}
	const size_t left_out = saved_records_left_out(run);
	if (left_out)
		report_line(out, "  The saved run leaves out %zu more record%s.", left_out, text_plural(left_out));
}

void report_whole_run(const json_t *run, FILE *out)
{
	report_summary(run, out);
	fputs(json_array_size(json_object_get(run, "reasons")) ? "\nReasons:\n" : "", out);
	FOR_EACH(reason, json_object_get(run, "reasons"))
		report_line(out, "  - %s", text_of(reason));
	json_auto_t *devices = devices_worst_first(run);
	FOR_EACH(device, devices)
		print_device(run, device, out);
	print_records(run, out);
}
