#include <inttypes.h>

#include "base/json_util.h"
#include "base/text.h"
#include "base/units.h"
#include "model/measures.h"
#include "report/comparison.h"
#include "report/text.h"

static double rate_of(const json_t *holder)
{
	return json_number_value(json_object_get(holder, "bytes_per_second"));
}

static struct quantity reading_of(const json_t *holder, const char *key)
{
	struct quantity reading = { "-" };
	if (json_object_get(holder, key))
		TEXT_FORMAT(reading.text, "%.0f", json_number_value(json_object_get(holder, key)));
	return reading;
}

static struct quantity rate_change(const json_t *from, const json_t *to)
{
	struct quantity change = { "-" };
	if (rate_of(from) > 0)
		TEXT_FORMAT(change.text, "%+.0f%%", 100 * (rate_of(to) / rate_of(from) - 1));
	return change;
}

struct marks {
	char text[256];
};

static struct marks marks_of(const json_t *device)
{
	const json_t *marks = json_object_get(device, "marks");
	struct marks words = { "" };
	for (size_t i = 0; i < json_array_size(marks); i++)
		TEXT_APPEND(words.text, "%s%s", i ? ", " : "", element_text(marks, i));
	return words;
}

static void print_measures(const json_t *group, FILE *out)
{
	for (const struct figure *figure = figures; figure < figures + MEASURE_COUNT; figure++) {
		const json_t *median = json_object_get(json_object_get(group, "median"), figure->key);
		const json_t *lowest = NULL;
		FOR_EACH(device, json_object_get(group, "devices"))
			if (json_object_get(device, figure->key) &&
			    (!lowest || member_count(device, figure->key) < member_count(lowest, figure->key)))
				lowest = device;
		const struct quantity typical =
			median ? figure_format(figure, json_number_value(median)) : (struct quantity){ "-" };
		if (lowest)
			report_line(out, "  %s: median %s; lowest %s, on %s %s", figure->title, typical.text,
				    figure_format(figure, (double)member_count(lowest, figure->key)).text,
				    member_text(lowest, "host"), member_text(lowest, "device"));
	}
}

static void print_group(const json_t *group, FILE *out)
{
	const json_t *median = json_object_get(group, "median");
	report_line(out, "%s, driver %s; %s", member_text(group, "model"), member_text(group, "driver"),
		    member_text(group, "plan"));
	report_line(out, "  %4s  %-10s %8s %6s %6s %5s %5s  %-9s  %s", "RANK", "VERDICT", "GB/S", "MEDIAN", "CORE C",
		    "MEM C", "WATTS", "MARKS", "DEVICE");
	FOR_EACH(device, json_object_get(group, "devices")) {
		const char *serial = member_text(device, "serial");
		report_line(out, "  %4" PRIu64 "  %-10s %8.1f %6s %6s %5s %5s  %-9s  %s %s, %s (%s)",
			    member_count(device, "rank"), member_text(device, "verdict"), rate_of(device) / 1e9,
			    rate_change(median, device).text, reading_of(device, "core_celsius").text,
			    reading_of(device, "memory_celsius").text, reading_of(device, "power_watts").text,
			    marks_of(device).text, member_text(device, "host"), member_text(device, "device"),
			    *serial ? serial : member_text(device, "id"), member_text(device, "file"));
	}
	print_measures(group, out);
	if (!member_flag(group, "judged"))
		fputs("  Too few of these passed to tell which is odd; it takes three.\n", out);
	fputc('\n', out);
}

static void print_checks(const json_t *checks, const char *word, FILE *out)
{
	FOR_EACH(check, checks)
		report_line(out, "  %s %s: %s, on %" PRIu64 " device%s", word, member_text(check, "severity"),
			    member_text(check, "check"), member_count(check, "devices"),
			    text_plural(member_count(check, "devices")));
}

static void print_pairs(const json_t *pairs, const char *words, FILE *out)
{
	for (size_t i = 0; i < json_array_size(pairs); i++)
		report_line(out, "  %s: %s", words, element_text(pairs, i));
}

static void print_change(const json_t *change, FILE *out)
{
	const json_t *from = json_object_get(change, "from");
	const json_t *to = json_object_get(change, "to");
	const json_t *before = json_object_get(from, "median");
	const json_t *after = json_object_get(to, "median");
	report_line(out, "%s, from driver %s to %s; %s", member_text(change, "model"), member_text(from, "driver"),
		    member_text(to, "driver"), member_text(change, "plan"));
	report_line(out, "  failed: %" PRIu64 " of %" PRIu64 ", then %" PRIu64 " of %" PRIu64,
		    member_count(from, "failed"), member_count(from, "devices"), member_count(to, "failed"),
		    member_count(to, "devices"));
	if (rate_of(before) > 0 && rate_of(after) > 0)
		report_line(out, "  throughput: %.1f, then %.1f GB/s (%s)", rate_of(before) / 1e9, rate_of(after) / 1e9,
			    rate_change(before, after).text);
	static const char *const peaks[][3] = { { "core_celsius", "temperature", "C" },
						{ "power_watts", "power", "W" } };
	for (size_t i = 0; i < COUNT_OF(peaks); i++)
		if (json_object_get(before, peaks[i][0]) && json_object_get(after, peaks[i][0]))
			report_line(out, "  peak %s: %s, then %s %s", peaks[i][1], reading_of(before, peaks[i][0]).text,
				    reading_of(after, peaks[i][0]).text, peaks[i][2]);
	for (const struct figure *figure = figures; figure < figures + MEASURE_COUNT; figure++)
		if (json_object_get(before, figure->key) && json_object_get(after, figure->key))
			report_line(out, "  %s: %s, then %s", figure->title,
				    figure_format(figure, json_number_value(json_object_get(before, figure->key))).text,
				    figure_format(figure, json_number_value(json_object_get(after, figure->key))).text);
	print_checks(json_object_get(change, "new_checks"), "new", out);
	print_checks(json_object_get(change, "gone_checks"), "gone", out);
	print_pairs(json_object_get(change, "new_pairs"), "now runs", out);
	print_pairs(json_object_get(change, "gone_pairs"), "no longer runs", out);
	FOR_EACH(rate, json_object_get(change, "rates"))
		report_line(out, "  %s: %+.0f%%", member_text(rate, "pair"),
			    100 * (json_number_value(json_object_get(rate, "ratio")) - 1));
	fputc('\n', out);
}

static void print_marked(const json_t *devices, FILE *out)
{
	FOR_EACH(device, devices)
		if (*marks_of(device).text)
			report_line(out, "  %s: %s %s (%s)", marks_of(device).text, member_text(device, "host"),
				    member_text(device, "device"), member_text(device, "file"));
}

void report_comparison(const json_t *comparison, FILE *out)
{
	const json_t *groups = json_object_get(comparison, "groups");
	const json_t *not_passed = json_object_get(comparison, "not_passed");
	FOR_EACH(group, groups)
		print_group(group, out);
	FOR_EACH(change, json_object_get(comparison, "driver_changes"))
		print_change(change, out);

	const uint64_t runs = member_count(comparison, "runs");
	report_line(out, "%" PRIu64 " of %" PRIu64 " run%s passed.", runs - json_array_size(not_passed), runs,
		    text_plural(runs));
	FOR_EACH(run, not_passed)
		report_line(out, "  %s: %s (%s)%s%s", member_text(run, "verdict"), member_text(run, "host"),
			    member_text(run, "file"), *member_text(run, "reason") ? ": " : "",
			    member_text(run, "reason"));
	FOR_EACH(group, groups)
		print_marked(json_object_get(group, "devices"), out);
	FOR_EACH(problem, json_object_get(comparison, "unreadable"))
		report_line(out, "  left out: %s", text_of(problem));
}
