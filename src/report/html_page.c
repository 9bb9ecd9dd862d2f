#include <inttypes.h>

#include "base/json_util.h"
#include "base/units.h"
#include "report/html.h"
#include "report/markup.h"
#include "report/records.h"
#include "report/saved_run.h"

enum {
	DIAGNOSES_UP_FRONT = 3
};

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
	return member_is(run, "state", "ended") ? "The test found these faults:"
						: "The run is still going, and has found these faults:";
}

static void write_verdict(const json_t *run, FILE *out)
{
	markup(out, "<header class=\"%s\">\n<h1>Verdict: <b>%s</b></h1>\n<p>%s</p>\n", member_text(run, "verdict"),
	       member_text(run, "verdict"), meaning_of_verdict(run));
	html_sentences(json_object_get(run, "reasons"), out);

	const json_t *records = json_object_get(run, "failures");
	json_auto_t *diagnoses = json_array();
	for (size_t i = 0; i < json_array_size(records) && json_array_size(diagnoses) < DIAGNOSES_UP_FRONT; i++) {
		const char *diagnosis = record_diagnosis(json_array_get(records, i));
		if (*diagnosis && sentences_add(diagnoses, diagnosis))
			markup(out, "<p><b>Diagnosis:</b> %s</p>\n", diagnosis);
	}
	json_auto_t *actions = saved_actions(run);
	FOR_EACH(action, actions)
		markup(out, "<p><b>Action:</b> %s</p>\n", text_of(action));
	json_auto_t *unwatched = saved_unwatched(run, NULL);
	fputs(json_array_size(unwatched) ? "<p><b>Not watched:</b></p>\n" : "", out);
	html_sentences(unwatched, out);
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

static void write_index(const json_t *devices, FILE *out)
{
	fputs("<table>\n<tr><th>Device<th>Model<th>Id<th>Verdict\n", out);
	for (size_t i = 0; i < json_array_size(devices); i++) {
		const json_t *device = json_array_get(devices, i);
		markup(out,
		       "<tr><td><a href=\"#device-%zu\">%s</a><td>%s<td>%s<td><span class=\"badge %s\">%s</span>\n", i,
		       saved_device_title(device).text, member_text(device, "name"), member_text(device, "id"),
		       member_text(device, "verdict"), member_text(device, "verdict"));
	}
	fputs("</table>\n", out);
}

static void write_devices(const json_t *run, bool failed_ones, FILE *out)
{
	const json_t *devices = json_object_get(run, "devices");
	for (size_t i = 0; i < json_array_size(devices); i++) {
		if (member_is(json_array_get(devices, i), "verdict", "fail") != failed_ones)
			continue;
		markup(out, "<section id=\"device-%zu\">\n", i);
		html_device(run, json_array_get(devices, i), out);
		fputs("</section>\n", out);
	}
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
	write_verdict(run, out);
	write_facts(run, out);

	const json_t *devices = json_object_get(run, "devices");
	if (json_array_size(devices) > 1)
		write_index(devices, out);
	json_auto_t *records = saved_items_of(run, "failures", NULL);
	html_failures(records, out);
	html_warnings(run, records, out);
	write_devices(run, true, out);
	write_devices(run, false, out);
	write_plan(json_object_get(run, "plan"), out);
	fputs("<footer>svmsoak loads OpenCL shared virtual memory and compares every result with what it must be. "
	      "Times are UTC. Rendered by svmsoak " PACKAGE_VERSION ".</footer>\n</body>\n</html>\n",
	      out);
}
