#include "report/bundle_text.h"

#include <string.h>

#include "base/json_util.h"
#include "base/text.h"
#include "base/units.h"
#include "report/card_facts.h"
#include "report/saved_run.h"
#include "report/text.h"

#define READING_ROW "  %-37s %12s %12s %12s"

static const json_t *card_of(const struct bundle *bundle)
{
	return json_array_get(json_object_get(bundle->run, "devices"), 0);
}

void bundle_find_gaps(struct bundle *bundle, const char *why)
{
	const json_t *card = card_of(bundle);
	for (const struct device_fact *fact = device_facts; fact->key; fact++)
		if (fact->why_missing && !*member_text(card, fact->key))
			json_array_append_new(bundle->gaps,
					      json_sprintf("%s: %s%s", fact->title, why ? "the run lacks it, and " : "",
							   why ? why : fact->why_missing));
	static const char *const counters[][2] = { { "sensors_at_start", "before" }, { "sensors", "after" } };
	for (size_t i = 0; i < COUNT_OF(counters); i++)
		if (!json_object_get(json_object_get(card, counters[i][0]), "ecc_uncorrected"))
			json_array_append_new(bundle->gaps, json_sprintf("ECC counters %s the run: the card gave none",
									 counters[i][1]));
	const size_t left_out = saved_records_left_out(bundle->run);
	if (left_out)
		json_array_append_new(
			bundle->gaps,
			json_sprintf(
				"%zu of its records: a saved file has at most 100, and only a daemon's run has all",
				left_out));
}

static struct quantity word_reading(const json_t *value)
{
	struct quantity words = { "-" };
	if (json_is_number(value))
		TEXT_FORMAT(words.text, "%.15g", json_number_value(value));
	else if (json_is_boolean(value))
		TEXT_COPY(words.text, json_is_true(value) ? "yes" : "no");
	else if (value)
		TEXT_COPY(words.text, json_is_array(value) && json_array_size(value) == 0 ? "none" : text_of(value));
	FOR_EACH(word, value)
		TEXT_APPEND(words.text, "%s%s", word_index ? "," : "", text_of(word));
	return words;
}

static void write_readings(const struct bundle *bundle, FILE *out)
{
	size_t written = 0;
	for (const struct card_reading *row = card_readings; row->key; row++) {
		const json_t *before = json_object_get(json_object_get(card_of(bundle), "sensors_at_start"), row->key);
		const json_t *after = json_object_get(json_object_get(card_of(bundle), "sensors"), row->key);
		const json_t *now = json_object_get(bundle->sensors_now, row->key);
		if (!before && !after && !now)
			continue;
		if (written++ == 0)
			fprintf(out, "\nCounters\n" READING_ROW "\n", "", "BEFORE", "AFTER", "WHEN BUNDLED");
		report_line(out, READING_ROW, row->title, word_reading(before).text, word_reading(after).text,
			    word_reading(now).text);
	}
}

void bundle_write_cover(const struct bundle *bundle, FILE *out)
{
	const json_t *card = card_of(bundle);
	report_summary(bundle->run, out);
	fputs("\nThe card\n", out);
	report_line(out, "  %-15s %s", "Model", member_text(card, "name"));
	for (const struct device_fact *fact = device_facts; fact->key; fact++)
		report_line(out, "  %-15s %s%s", fact->title,
			    *member_text(card, fact->key) ? member_text(card, fact->key) : "not read",
			    array_has_text(bundle->read_later, fact->title) ? " (read when bundled)" : "");
	report_line(out, "  %-15s %s", "Id", member_text(card, "id"));
	write_readings(bundle, out);
	fputs(json_array_size(bundle->gaps) ? "\nCould not be read\n" : "", out);
	FOR_EACH(gap, bundle->gaps)
		report_line(out, "  - %s", text_of(gap));
}

void bundle_write_kernel_lines(const struct bundle *bundle, FILE *out)
{
	size_t count = 0;
	fputs("# What the run recorded of the kernel's lines\n", out);
	FOR_EACH(record, json_object_get(bundle->run, "failures"))
		if (strncmp(member_text(record, "check"), "kernel.", strlen("kernel.")) == 0 &&
		    !*member_text(record, "workload")) {
			report_line(out, "%s %s", member_text(record, "time"), member_text(record, "message"));
			count++;
		}
	fputs(count ? "" : "# None\n", out);
	fputs("\n# The journal's lines about the card, since the boot in which this bundle was made\n", out);
	FOR_EACH(line, bundle->kernel_lines)
		report_line(out, "%s", text_of(line));
	if (json_array_size(bundle->kernel_lines) == 0)
		fputs(bundle->kernel_lines ? "# None\n" : "# Not read; summary.txt says why\n", out);
}
