#include <inttypes.h>
#include <string.h>

#include "base/json_util.h"
#include "base/text.h"
#include "base/units.h"
#include "report/device_line.h"
#include "report/html.h"
#include "report/markup.h"
#include "report/saved_run.h"
#include "report/summary.h"

static const char style[] = {
#include "src/report/report.css.inc"
};

static const char *meaning_of_verdict(const json_t *run)
{
	if (member_flag(run, "check"))
		return "This was a " CHECK_ONLY ".";
	if (member_is(run, "verdict", "pass"))
		return "The whole plan was tested on every device, and nothing failed.";
	if (member_is(run, "verdict", "incomplete"))
		return "Nothing failed, but less was tested than asked. This is not a pass.";
	if (member_is(run, "verdict", "pending"))
		return "The run is still going, with no failure so far. This is not a pass.";
	return member_is(run, "state", "ended") ? "The test found a fault."
						: "The run is still going, and has found a fault.";
}

/* Above the devices, which may fill a phone's screen. Advice is an instruction, a colon and the cause. */
static void write_instruction(const json_t *run, const json_t *devices, FILE *out)
{
	json_auto_t *concerned = elements_with(devices, "action", member_text(run, "action"));
	if (!saved_needs_action(run) || json_array_size(concerned) == 0)
		return;
	char instruction[SENTENCE_SIZE];
	TEXT_COPY(instruction, member_text(run, "advice"));
	instruction[strcspn(instruction, ":")] = '\0';
	markup(out, "<p class=\"instruction\"><b>%s</b>", instruction);
	FOR_EACH(device, concerned)
		markup(out, "%s %s", device_index ? "," : ":", saved_device_title(device).text);
	fputs("</p>\n", out);
}

static void write_device_lines(const json_t *run, const json_t *devices, FILE *out)
{
	if (json_array_size(devices) == 0)
		return;
	fputs("<table class=\"devices\">\n<tr>", out);
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		markup(out, "<th>%s", device_headings.text[i]);
	FOR_EACH(device, devices) {
		const struct device_cells cells = device_cells(run, device);
		markup(out, "\n<tr class=\"%s\"><td><a href=\"#device-%zu\">%s</a>", member_text(device, "verdict"),
		       device_index, cells.text[COLUMN_DEVICE]);
		for (size_t i = COLUMN_DEVICE + 1; i < COLUMN_COUNT; i++)
			markup(out,
			       strcmp(cells.text[i], "-") == 0 ? "<td class=\"none\">%s"
			       : i == COLUMN_VERDICT           ? "<td class=\"lead\"><span class=\"badge\">%s</span>"
			       : i == COLUMN_ACTION            ? "<td class=\"lead\"><b>%s</b>"
							       : "<td>%s",
			       cells.text[i]);
	}
	fputs("\n</table>\n", out);
}

static void write_summary(const json_t *run, const json_t *devices, FILE *out)
{
	markup(out, "<header class=\"%s\">\n<h1>Verdict: <b>%s</b></h1>\n<p>%s</p>\n", member_text(run, "verdict"),
	       member_text(run, "verdict"), meaning_of_verdict(run));
	write_instruction(run, devices, out);
	write_device_lines(run, devices, out);
	json_auto_t *problems = summary_problems(run);
	FOR_EACH(problem, problems) {
		markup(out, "<div class=\"problem %s\">\n<h3>%s</h3>\n", member_text(problem, "tone"),
		       member_text(problem, "heading"));
		FOR_EACH(line, json_object_get(problem, "lines"))
			markup(out, "<p><b>%s:</b> %s</p>\n", member_text(line, "label"), member_text(line, "text"));
		fputs("</div>\n", out);
	}
	json_auto_t *remarks = summary_remarks(run);
	FOR_EACH(remark, remarks)
		markup(out, "<p class=\"quiet\">%s</p>\n", text_of(remark));
	fputs("</header>\n", out);
}

static void write_facts(const json_t *run, FILE *out)
{
	const json_t *host = json_object_get(run, "host");
	fputs("<dl>\n", out);
	html_fact("Label", member_text(json_object_get(run, "plan"), "label"), out);
	html_fact("Host", member_text(host, "name"), out);
	html_fact("Kernel", member_text(host, "kernel"), out);
	html_fact("Run", units_decimal(member_count(run, "id")).text, out);
	html_fact("Started", member_text(run, "started"), out);
	html_fact("Ended", member_text(run, "ended"), out);
	html_fact("Tested for", units_duration(member_usec(run, "tested_seconds")).text, out);
	if (member_count(run, "machine_crashes"))
		html_fact("Machine crashes", units_decimal(member_count(run, "machine_crashes")).text, out);
	fputs("</dl>\n", out);
}

static void write_left_out(const json_t *run, FILE *out)
{
	const size_t left_out = saved_records_left_out(run);
	if (left_out)
		markup(out, "<p>The saved run leaves out %zu of its %zu records. The summary counts them all.</p>\n",
		       left_out, left_out + json_array_size(json_object_get(run, "failures")));
}

static void write_plan(json_t *plan, FILE *out)
{
	const char *key = NULL;
	json_t *value = NULL;
	fputs("<section>\n<h2>Plan</h2>\n<dl>\n", out);
	json_object_foreach(plan, key, value) {
		markup(out, "<div><dt>%s</dt><dd>", key);
		html_value(value, out);
		fputs("</dd></div>\n", out);
	}
	fputs("</dl>\n</section>\n", out);
}

void report_html(const json_t *run, FILE *out)
{
	markup(out,
	       "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	       "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	       "<meta http-equiv=\"Content-Security-Policy\" content=\"" REPORT_POLICY "\">\n"
	       "<title>%s: svmsoak run %" PRIu64 " on %s</title>\n<style>\n",
	       member_text(run, "verdict"), member_count(run, "id"), member_text(json_object_get(run, "host"), "name"));
	fwrite(style, 1, sizeof style, out);
	fputs("</style>\n</head>\n<body>\n", out);
	json_auto_t *devices = devices_worst_first(run);
	write_summary(run, devices, out);
	write_facts(run, out);
	write_left_out(run, out);

	json_auto_t *records = saved_items_of(run, "failures", NULL);
	html_failures(run, records, out);
	html_warnings(run, records, out);
	FOR_EACH(device, devices) {
		markup(out, "<section id=\"device-%zu\">\n", device_index);
		html_device(run, device, out);
		fputs("</section>\n", out);
	}
	write_plan(json_object_get(run, "plan"), out);
	fputs("<footer>svmsoak loads OpenCL shared virtual memory and compares every result with what it must be. "
	      "Times are UTC. Rendered by svmsoak " PACKAGE_VERSION ".</footer>\n</body>\n</html>\n",
	      out);
}
