#include <inttypes.h>
#include <math.h>

#include "base/json_util.h"
#include "report/html.h"
#include "report/markup.h"
#include "report/records.h"
#include "report/saved_run.h"

enum {
	FAILURES_IN_SIGHT = 3, /* they tend to repeat each other */
	WARNINGS_IN_SIGHT = 20,
};

static void write_record(const json_t *record, FILE *out)
{
	markup(out, "<li><b>%s</b> <code>%s</code> %s", member_text(record, "class"), member_text(record, "check"),
	       record_place(record).text);
	if (member_count(record, "count") > 1)
		markup(out, " <b>&times;%" PRIu64 "</b>", member_count(record, "count"));
	if (*record_diagnosis(record))
		markup(out, "<p><b>Diagnosis:</b> %s</p>", record_diagnosis(record));
	markup(out, "<p>%s</p>", member_text(record, "message"));
	if (*member_text(record, "known_issue"))
		markup(out, "<p><b>Known issue:</b> %s</p>", member_text(record, "known_issue"));
	if (*member_text(record, "stderr"))
		markup(out, "<p><b>Standard error:</b> <code>%s</code></p>", member_text(record, "stderr"));
	if (*member_text(record, "action"))
		markup(out, "<p><b>Action:</b> %s. %s</p>", member_text(record, "action"),
		       member_text(record, "advice"));
	markup(out, "<p class=\"quiet\">%s", member_text(record, "time"));

	static const char *const keys[] = { "address", "expected", "actual", "seed" };
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (*member_text(record, keys[i]))
			markup(out, ", %s %s", keys[i], member_text(record, keys[i]));
	if (!isnan(saved_sensor(record, "core_celsius")))
		markup(out, ", at %g &deg;C", saved_sensor(record, "core_celsius"));
	if (!isnan(saved_sensor(record, "power_watts")))
		markup(out, ", %.0f W", saved_sensor(record, "power_watts"));
	fputs("</p></li>\n", out);
}

static void write_list(const json_t *records, size_t first, size_t end, const char *style, FILE *out)
{
	markup(out, "<ul class=\"records %s\">\n", style);
	for (size_t i = first; i < end; i++)
		write_record(json_array_get(records, i), out);
	fputs("</ul>\n", out);
}

static json_t *choose_records(const json_t *run, const json_t *records, bool failing_ones)
{
	json_t *chosen = json_array();
	FOR_EACH(record, records)
		if (saved_record_fails(run, record) == failing_ones)
			json_array_append(chosen, record);
	return chosen;
}

/* The rest follows its <details> and is not within it, since a closed one cannot be opened for print. */
void html_failures(const json_t *run, const json_t *records, FILE *out)
{
	json_auto_t *failing = choose_records(run, records, true);
	json_auto_t *ordered = records_failures(failing);
	json_auto_t *warnings = elements_with(failing, "severity", "warning");
	const size_t in_sight = json_array_size(ordered) ? FAILURES_IN_SIGHT : WARNINGS_IN_SIGHT;
	json_array_extend(ordered, warnings);
	const size_t count = json_array_size(ordered);
	if (count == 0)
		return;
	fputs("<h3>Failures</h3>\n", out);
	if (json_array_size(warnings) > 0)
		markup(out, "<p class=\"quiet\">Warnings that fail the run are among them: %s.</p>\n",
		       saved_run_is_strict(run) ? "the plan is strict" : "the plan's fail_on names their class");
	write_list(ordered, 0, smaller(count, in_sight), "fail", out);
	if (count <= in_sight)
		return;
	markup(out, "<details><summary>%zu more</summary></details>\n", count - in_sight);
	write_list(ordered, in_sight, count, "fail more", out);
}

static void write_warnings(const json_t *warnings, const char *heading, const char *meaning, FILE *out)
{
	json_auto_t *firsts = records_folded_warnings(warnings);
	if (json_array_size(firsts) == 0)
		return;
	markup(out, "<h3>%s</h3>\n<p class=\"quiet\">%s", heading, meaning);
	if (json_array_size(warnings) > json_array_size(firsts))
		markup(out, " The first record of each check stands for all, which leaves out %zu of %zu.",
		       json_array_size(warnings) - json_array_size(firsts), json_array_size(warnings));
	fputs("</p>\n", out);
	write_list(firsts, 0, json_array_size(firsts), "warning", out);
}

void html_warnings(const json_t *run, const json_t *records, FILE *out)
{
	json_auto_t *warnings = choose_records(run, records, false);
	json_auto_t *excused = json_array();
	json_auto_t *of_driver = json_array();
	json_auto_t *others = json_array();
	FOR_EACH(record, warnings)
		json_array_append(member_count(record, "known_issue_line")    ? excused
				  : member_is(record, "class", "conformance") ? of_driver
									      : others,
				  record);
	write_warnings(others, "Warnings", "These are worth a look, but do not count against the verdict.", out);
	write_warnings(excused, "Known issues", "The plan's known_issues excuse these.", out);
	write_warnings(of_driver, "Driver conformance",
		       "The driver departs from the OpenCL specification, as most do, and no data was harmed. These do "
		       "not count against the verdict.",
		       out);
}
