#include <inttypes.h>

#include "base/json_util.h"
#include "base/text.h"
#include "base/units.h"
#include "model/measures.h"
#include "report/card_facts.h"
#include "report/html.h"
#include "report/markup.h"
#include "report/pairs.h"
#include "report/records.h"
#include "report/saved_run.h"

static void write_identity(const json_t *device, FILE *out)
{
	fputs("<dl>\n", out);
	for (const struct device_fact *fact = device_facts; fact->key; fact++)
		html_fact(fact->title, member_text(device, fact->key), out);
	html_fact("Id", member_text(device, "id"), out);
	html_fact("Platform", member_text(device, "platform"), out);
	html_fact("OpenCL", member_text(device, "opencl"), out);
	html_fact("Memory", units_size(member_count(device, "memory_bytes")).text, out);
	fputs("</dl>\n", out);
}

static void write_missing_records(const json_t *device, const json_t *failures, FILE *out)
{
	uint64_t recorded = 0;
	FOR_EACH(record, failures)
		recorded = add_saturating(recorded, member_count(record, "count"));
	if (member_count(device, "failures") > recorded)
		markup(out,
		       "<p>The device had %" PRIu64 " failures. The saved run holds the records of %" PRIu64 ".</p>\n",
		       member_count(device, "failures"), recorded);
}

static void write_readings(const json_t *device, FILE *out)
{
	size_t written = 0;
	for (const struct card_reading *row = card_readings; row->key; row++) {
		const json_t *first = json_object_get(json_object_get(device, "sensors_at_start"), row->key);
		const json_t *last = json_object_get(json_object_get(device, "sensors"), row->key);
		if (!first && !last)
			continue;
		if (written++ == 0)
			fputs("<h3>What the card reports</h3>\n<table class=\"narrow\">\n"
			      "<tr><th>Reading<th class=\"number\">First<th class=\"number\">Last\n",
			      out);
		markup(out, "<tr><td>%s<td class=\"number\">", row->title);
		html_value(first, out);
		fputs("<td class=\"number\">", out);
		html_value(last, out);
		fputc('\n', out);
	}
	fputs(written ? "</table>\n" : "", out);
}

static void write_measures(const json_t *measured, FILE *out)
{
	if (json_object_size(measured) == 0)
		return;
	fputs("<h3>Measured</h3>\n<p class=\"quiet\">Each is the best of the run.</p>\n<dl>\n", out);
	for (const struct figure *figure = figures; figure < figures + MEASURE_COUNT; figure++)
		if (json_object_get(measured, figure->key))
			html_fact(figure->title,
				  figure_format(figure, (double)member_count(measured, figure->key)).text, out);
	fputs("</dl>\n", out);
}

static void write_pair(const json_t *run, const json_t *device, const json_t *pair, FILE *out)
{
	markup(out, "<tr class=\"%s\"><td>%s<td>%s", saved_pair_failed(run, device, pair) ? "failed" : "",
	       member_text(pair, "name"), member_text(pair, "kind"));
	const struct quantity numbers[] = {
		units_count(member_count(pair, "rounds")),     units_count(member_count(pair, "operations")),
		units_size(member_count(pair, "bytes_moved")), units_size(member_count(pair, "bytes_verified")),
		units_decimal(member_count(pair, "failures")),
	};
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		markup(out, "<td class=\"number\">%s", numbers[i].text);

	struct remarks remarks = pair_remarks(pair, "; ");
	if (json_object_get(pair, "weak_outcomes"))
		TEXT_APPEND(remarks.text, "; outcomes: %s sequential, %s interleaved, %s weak",
			    units_count(member_count(pair, "sequential_outcomes")).text,
			    units_count(member_count(pair, "interleaved_outcomes")).text,
			    units_count(member_count(pair, "weak_outcomes")).text);
	markup(out, "<td>%s\n", *remarks.text ? remarks.text + 2 : "");
}

static void write_coverage(const json_t *run, const json_t *device, FILE *out)
{
	const json_t *pairs = json_object_get(device, "workloads");
	const uint64_t memory = member_count(device, "memory_bytes");
	const uint64_t covered = member_count(device, "covered_bytes");
	size_t tested = 0;
	FOR_EACH(pair, pairs)
		tested += saved_pair_was_tested(pair);
	markup(out,
	       "<h3>Coverage</h3>\n<p>In %s, %s of the device's %s (%.1f%%) was verified at least once. %s was moved, "
	       "at %.1f GB/s, and %s compared. %zu of %zu pairs of workload and memory kind were tested.</p>\n",
	       units_duration(member_usec(device, "tested_seconds")).text, units_size(covered).text,
	       units_size(memory).text, memory ? 100.0 * (double)covered / (double)memory : 0,
	       units_size(saved_device_total(device, "bytes_moved")).text, saved_device_rate(device) / 1e9,
	       units_size(saved_device_total(device, "bytes_verified")).text, tested, json_array_size(pairs));
	html_sentences(json_object_get(device, "notes"), out);

	static const char *const numbers[] = { "Rounds", "Operations", "Moved", "Verified", "Failures" };
	fputs("<div class=\"wide\"><table>\n<tr><th>Workload<th>Kind", out);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		markup(out, "<th class=\"number\">%s", numbers[i]);
	fputs("<th>Remarks\n", out);
	FOR_EACH(pair, pairs)
		if (!member_is(pair, "state", "skipped"))
			write_pair(run, device, pair, out);
	fputs("</table></div>\n", out);
}

static void write_skips(const json_t *device, FILE *out)
{
	json_auto_t *skips = pairs_skips(json_object_get(device, "workloads"));
	if (json_array_size(skips) == 0)
		return;
	fputs("<h3>Skipped</h3>\n<table>\n<tr><th>Why<th>What\n", out);
	FOR_EACH(skip, skips)
		markup(out, "<tr><td>%s<td>%s\n", member_text(skip, "reason"), member_text(skip, "what"));
	fputs("</table>\n", out);
}

void html_device(const json_t *run, const json_t *device, FILE *out)
{
	json_auto_t *records = saved_items_of(run, "failures", device);
	json_auto_t *failures = records_failures(records);
	markup(out, "<h2>%s: %s <span class=\"badge %s\">%s</span></h2>\n", saved_device_title(device).text,
	       member_text(device, "name"), member_text(device, "verdict"), member_text(device, "verdict"));
	write_identity(device, out);
	html_failures(run, records, out);
	write_missing_records(device, failures, out);
	html_damage(failures, out);
	if (!member_flag(run, "check"))
		html_plots(run, device, failures, out);
	write_readings(device, out);
	json_auto_t *unwatched = saved_unwatched(run, device);
	fputs(json_array_size(unwatched) ? "<h3>Not watched</h3>\n" : "", out);
	html_sentences(unwatched, out);
	write_measures(json_object_get(device, "measured"), out);
	if (member_flag(run, "check"))
		html_sentences(json_object_get(device, "notes"), out);
	else
		write_coverage(run, device, out);
	write_skips(device, out);
	html_warnings(run, records, out);
}
