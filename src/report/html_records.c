#include <inttypes.h>
#include <math.h>

#include "base/json_util.h"
#include "report/html.h"
#include "report/markup.h"
#include "report/records.h"
#include "report/saved_run.h"

enum {
	FAILURES_IN_SIGHT = 8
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

static void write_list(const json_t *records, size_t first, size_t end, const char *severity, FILE *out)
{
	markup(out, "<ul class=\"records %s\">\n", severity);
	for (size_t i = first; i < end; i++)
		write_record(json_array_get(records, i), out);
	fputs("</ul>\n", out);
}

void html_failures(const json_t *records, FILE *out)
{
	json_auto_t *failures = records_failures(records);
	const size_t count = json_array_size(failures);
	if (count == 0)
		return;
	fputs("<h3>Failures</h3>\n", out);
	write_list(failures, 0, smaller(count, FAILURES_IN_SIGHT), "fail", out);
	if (count <= FAILURES_IN_SIGHT)
		return;
	markup(out, "<details><summary>%zu more</summary>\n", count - FAILURES_IN_SIGHT);
	write_list(failures, FAILURES_IN_SIGHT, count, "fail", out);
	fputs("</details>\n", out);
}

static void write_warnings(const json_t *warnings, const char *heading, const char *meaning, const char *style,
			   FILE *out)
{
	if (json_array_size(warnings) == 0)
		return;
	markup(out, "<h3>%s</h3>\n<p class=\"quiet\">%s The first record of each check is shown.</p>\n", heading,
	       meaning);
	write_list(warnings, 0, json_array_size(warnings), style, out);
}

void html_warnings(const json_t *run, const json_t *records, FILE *out)
{
	json_auto_t *warnings = records_folded_warnings(records);
	json_auto_t *failing = json_array();
	json_auto_t *of_driver = json_array();
	json_auto_t *others = json_array();
	FOR_EACH(record, warnings)
		json_array_append(saved_record_fails(run, record)             ? failing
				  : member_is(record, "class", "conformance") ? of_driver
									      : others,
				  record);
	const bool strict = saved_run_is_strict(run);
	write_warnings(failing, "Warnings that fail the run",
		       strict ? "The plan is strict, so these fail the run." : "The plan's fail_on names their class.",
		       "fail", out);
	write_warnings(others, "Warnings", "These are worth a look, but do not count against the verdict.", "warning",
		       out);
	write_warnings(of_driver, "Driver conformance",
		       "The driver departs from the OpenCL specification, as most do, and no data was harmed. These do "
		       "not count against the verdict.",
		       "warning", out);
}
