#include <inttypes.h>
#include <string.h>

#include "base/json_util.h"
#include "base/text.h"
#include "base/units.h"
#include "model/measures.h"
#include "report/comparison.h"
#include "report/text.h"

#define CONTINUATION "      "

enum {
	COLUMNS = 100,
	MIN_HOST_COLUMNS = 16,
	MAX_MARK_COLUMNS = 14
};

static void print_line(FILE *out, const char *format, ...) PRINTF_LIKE(2);

/* What does not fit goes on further lines. Only a word longer than a line is cut, and then between characters. */
static void print_line(FILE *out, const char *format, ...)
{
	char line[4096];
	va_list arguments;
	va_start(arguments, format);
	text_vformat(line, sizeof line, format, arguments);
	va_end(arguments);
	const char *rest = line;
	for (const char *lead = ""; *rest; lead = CONTINUATION) {
		char part[COLUMNS + 1];
		text_copy(part, sizeof part - strlen(lead), rest);
		char *blank = strrchr(part + strspn(part, " "), ' ');
		if (blank && rest[strlen(part)] != '\0' && rest[strlen(part)] != ' ')
			*blank = '\0';
		report_line(out, "%s%s", lead, part);
		rest += strlen(part);
		rest += strspn(rest, " ");
	}
}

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

struct words {
	char text[2048];
};

static struct words join(const json_t *texts)
{
	struct words words = { "" };
	for (size_t i = 0; i < json_array_size(texts); i++)
		TEXT_APPEND(words.text, "%s%s", i ? ", " : "", element_text(texts, i));
	return words;
}

/* For the table. The list at the end tells more of each. */
static struct words short_marks_of(const json_t *device)
{
	json_auto_t *marks = json_array();
	if (json_array_size(json_object_get(device, "failed_earlier")) > 0)
		sentences_add(marks, "failed earlier");
	if (json_array_size(json_object_get(device, "warnings")) > 0)
		sentences_add(marks, "warning");
	FOR_EACH(mark, json_object_get(device, "marks"))
		sentences_add(marks, strncmp(text_of(mark), "low ", 4) == 0 ? "low" : text_of(mark));
	return join(marks);
}

/* Such as "lab4 GPU 0, 1654123456789". A host's name that is too long loses its domain, and then its middle. */
static struct words name_within(const json_t *device, size_t columns)
{
	const char *serial = member_text(device, "serial");
	const char *pci = member_text(device, "pci");
	char card[256];
	TEXT_FORMAT(card, " %s%s%s", member_text(device, "device"), *serial || *pci ? ", " : "",
		    *serial ? serial : pci);
	const size_t room = larger(subtract_or_zero(columns, strlen(card)), MIN_HOST_COLUMNS);
	const char *host = member_text(device, "host");
	const size_t length = strlen(host) <= room ? strlen(host) : strcspn(host, ".");
	const size_t head = room / 2 - 2;
	const size_t tail = room - head - 3;
	struct words name;
	if (length <= room)
		TEXT_FORMAT(name.text, "%.*s%s", (int)length, host, card);
	else
		TEXT_FORMAT(name.text, "%.*s...%.*s%s", (int)head, host, (int)tail, host + length - tail, card);
	return name;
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
			print_line(out, "  %s: median %s; lowest %s, on %s %s", figure->title, typical.text,
				   figure_format(figure, (double)member_count(lowest, figure->key)).text,
				   member_text(lowest, "host"), member_text(lowest, "device"));
	}
}

static void print_table(const json_t *group, FILE *out)
{
	const json_t *devices = json_object_get(group, "devices");
	size_t verdict_width = strlen("VERDICT");
	size_t mark_width = strlen("MARKS");
	FOR_EACH(device, devices) {
		verdict_width = larger(verdict_width, strlen(member_text(device, "verdict")));
		mark_width = larger(mark_width, smaller(strlen(short_marks_of(device).text), MAX_MARK_COLUMNS));
	}
	print_line(out, "  RANK %-*s   GB/S MEDIAN CORE C MEM C WATTS %-*s DEVICE", (int)verdict_width, "VERDICT",
		   (int)mark_width, "MARKS");
	FOR_EACH(device, devices) {
		char start[256];
		TEXT_FORMAT(start, "  %4" PRIu64 " %-*s %6.1f %6s %6s %5s %5s %-*s ", member_count(device, "rank"),
			    (int)verdict_width, member_text(device, "verdict"), rate_of(device) / 1e9,
			    rate_change(json_object_get(group, "median"), device).text,
			    reading_of(device, "core_celsius").text, reading_of(device, "memory_celsius").text,
			    reading_of(device, "power_watts").text, (int)mark_width, short_marks_of(device).text);
		print_line(out, "%s%s", start, name_within(device, subtract_or_zero(COLUMNS, strlen(start))).text);
	}
}

static void print_group(const json_t *group, FILE *out)
{
	print_line(out, "%s, driver %s; %s", member_text(group, "model"), member_text(group, "driver"),
		   member_text(group, "plan"));
	print_table(group, out);
	print_measures(group, out);
	if (!member_flag(group, "judged"))
		fputs("  Too few of these passed to tell which is odd; it takes three.\n", out);
	fputc('\n', out);
}

static void print_checks(const json_t *checks, const char *word, FILE *out)
{
	FOR_EACH(check, checks)
		print_line(out, "  %s %s: %s, on %" PRIu64 " device%s", word, member_text(check, "severity"),
			   member_text(check, "check"), member_count(check, "devices"),
			   text_plural(member_count(check, "devices")));
}

static void print_pairs(const json_t *pairs, const char *words, FILE *out)
{
	for (size_t i = 0; i < json_array_size(pairs); i++)
		print_line(out, "  %s: %s", words, element_text(pairs, i));
}

static void print_change(const json_t *change, FILE *out)
{
	const json_t *from = json_object_get(change, "from");
	const json_t *to = json_object_get(change, "to");
	const json_t *before = json_object_get(from, "median");
	const json_t *after = json_object_get(to, "median");
	print_line(out, "%s, from driver %s to %s; %s", member_text(change, "model"), member_text(from, "driver"),
		   member_text(to, "driver"), member_text(change, "plan"));
	print_line(out, "  failed: %" PRIu64 " of %" PRIu64 ", then %" PRIu64 " of %" PRIu64,
		   member_count(from, "failed"), member_count(from, "devices"), member_count(to, "failed"),
		   member_count(to, "devices"));
	if (rate_of(before) > 0 && rate_of(after) > 0)
		print_line(out, "  throughput: %.1f, then %.1f GB/s (%s)", rate_of(before) / 1e9, rate_of(after) / 1e9,
			   rate_change(before, after).text);
	static const char *const peaks[][3] = { { "core_celsius", "temperature", "C" },
						{ "power_watts", "power", "W" } };
	for (size_t i = 0; i < COUNT_OF(peaks); i++)
		if (json_object_get(before, peaks[i][0]) && json_object_get(after, peaks[i][0]))
			print_line(out, "  peak %s: %s, then %s %s", peaks[i][1], reading_of(before, peaks[i][0]).text,
				   reading_of(after, peaks[i][0]).text, peaks[i][2]);
	for (const struct figure *figure = figures; figure < figures + MEASURE_COUNT; figure++)
		if (json_object_get(before, figure->key) && json_object_get(after, figure->key))
			print_line(out, "  %s: %s, then %s", figure->title,
				   figure_format(figure, json_number_value(json_object_get(before, figure->key))).text,
				   figure_format(figure, json_number_value(json_object_get(after, figure->key))).text);
	print_checks(json_object_get(change, "new_checks"), "new", out);
	print_checks(json_object_get(change, "gone_checks"), "gone", out);
	print_pairs(json_object_get(change, "new_pairs"), "now runs", out);
	print_pairs(json_object_get(change, "gone_pairs"), "no longer runs", out);
	FOR_EACH(rate, json_object_get(change, "rates"))
		print_line(out, "  %s: %+.0f%%", member_text(rate, "pair"),
			   100 * (json_number_value(json_object_get(rate, "ratio")) - 1));
	fputc('\n', out);
}

static void print_marked(const json_t *devices, FILE *out)
{
	FOR_EACH(device, devices)
		if (json_array_size(json_object_get(device, "marks")) > 0)
			print_line(out, "  %s: %s %s (%s)", join(json_object_get(device, "marks")).text,
				   member_text(device, "host"), member_text(device, "device"),
				   member_text(device, "file"));
}

/* Such as "lab4 GPU 0, 1654123456789", or of the host itself "lab4". */
static struct words place_of(const json_t *item)
{
	struct words place;
	TEXT_COPY(place.text, member_text(item, "host"));
	return json_object_get(item, "device") ? name_within(item, sizeof place.text) : place;
}

static void print_cards(const json_t *cards, FILE *out)
{
	static const char *const verdicts[] = { "fail", "incomplete", "pending", "pass" };
	char counts[256] = "";
	for (size_t i = 0; i < COUNT_OF(verdicts); i++)
		if (member_count(cards, verdicts[i]) > 0)
			TEXT_APPEND(counts, "%s %" PRIu64 " %s", *counts ? "," : ":", member_count(cards, verdicts[i]),
				    verdicts[i]);
	print_line(out, "%" PRIu64 " device%s, each by its newest run%s.", member_count(cards, "all"),
		   text_plural(member_count(cards, "all")), counts);
	FOR_EACH(card, json_object_get(cards, "failed_earlier"))
		print_line(out, "  failed earlier, now %s: %s (%s)", member_text(card, "verdict"), place_of(card).text,
			   join(json_object_get(card, "files")).text);
}

static void print_warnings(const json_t *warnings, FILE *out)
{
	FOR_EACH(warning, warnings) {
		print_line(out, "  %s warning: %s (%s)", member_text(warning, "class"), place_of(warning).text,
			   member_text(warning, "file"));
		print_line(out, CONTINUATION "%s: %s; action: %s", member_text(warning, "check"),
			   member_text(warning, "message"), member_text(warning, "action"));
	}
}

/* A reason that does not fit begins a line of its own, so that a long path does not split it. */
static void print_not_passed(const json_t *run, FILE *out)
{
	const char *reason = member_text(run, "reason");
	struct words head;
	TEXT_FORMAT(head.text, "  %s: %s (%s)%s", member_text(run, "verdict"), member_text(run, "host"),
		    member_text(run, "file"), *reason ? ":" : "");
	if (*reason && strlen(head.text) + 1 + strlen(reason) <= COLUMNS) {
		print_line(out, "%s %s", head.text, reason);
		return;
	}
	print_line(out, "%s", head.text);
	if (*reason)
		print_line(out, CONTINUATION "%s", reason);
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
	print_line(out, "%" PRIu64 " of %" PRIu64 " run%s passed.", runs - json_array_size(not_passed), runs,
		   text_plural(runs));
	FOR_EACH(run, not_passed)
		print_not_passed(run, out);
	print_cards(json_object_get(comparison, "cards"), out);
	FOR_EACH(group, groups)
		print_marked(json_object_get(group, "devices"), out);
	print_warnings(json_object_get(comparison, "warnings"), out);
	FOR_EACH(problem, json_object_get(comparison, "unreadable"))
		print_line(out, "  left out: %s", text_of(problem));
}
