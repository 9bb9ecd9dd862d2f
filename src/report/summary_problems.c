#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/json_util.h"
#include "base/text.h"
#include "model/failure.h"
#include "report/device_line.h"
#include "report/records.h"
#include "report/saved_run.h"
#include "report/summary.h"

enum {
	MAX_FURTHER_FINDINGS = 10
};

/* One is told of a device, or with NULL of the run. */
struct problem {
	const json_t *run;
	const json_t *device;
	json_t *lines;
	char heading[2 * SENTENCE_SIZE];
	char key[2 * SENTENCE_SIZE]; /* the same for problems that are alike */
};

static void add_line(const struct problem *problem, const char *label, const char *text)
{
	if (*text)
		json_array_append_new(problem->lines, json_pack("{ssss}", "label", label, "text", text));
}

static void add_action(struct problem *problem, const json_t *judged)
{
	char text[SENTENCE_SIZE];
	TEXT_FORMAT(text, "%s. %s", member_text(judged, "action"), member_text(judged, "advice"));
	add_line(problem, "Action", saved_needs_action(judged) ? text : "");
	TEXT_APPEND(problem->key, " %s", text);
}

/* NULL if the saved run has left it out. */
static const json_t *find_record(const json_t *run, const json_t *finding)
{
	FOR_EACH(record, json_object_get(run, "failures"))
		if (member_count(record, "id") == member_count(finding, "record"))
			return record;
	return NULL;
}

static void add_finding(struct problem *problem, const json_t *finding)
{
	const json_t *record = find_record(problem->run, finding);
	const char *check = element_text(json_object_get(finding, "checks"), 0);
	TEXT_APPEND(problem->heading, "%s (%s)", member_text(finding, "title"), check);
	if (record_is_warning(record) && member_is(finding, "effect", "fails"))
		TEXT_APPEND(problem->heading, ", and %s",
			    saved_run_is_strict(problem->run) ? "the plan is strict" : "fail_on names that class");
	TEXT_APPEND(problem->key, " %s", check);
	add_line(problem, "Finding", member_text(finding, "message"));
	add_line(problem, "Diagnosis", member_text(finding, "summary"));
	add_line(problem, "Known issue", member_text(record, "known_issue"));
}

static void add_further_findings(struct problem *problem, const json_t *findings)
{
	char text[2 * SENTENCE_SIZE];
	for (size_t i = 1; i < json_array_size(findings); i++) {
		const json_t *finding = json_array_get(findings, i);
		const char *check = element_text(json_object_get(finding, "checks"), 0);
		TEXT_APPEND(problem->key, " %s", check);
		TEXT_FORMAT(text, "%s (%s): %s", member_text(finding, "title"), check,
			    member_text(finding, *member_text(finding, "summary") ? "summary" : "message"));
		if (i <= MAX_FURTHER_FINDINGS)
			add_line(problem, member_is(finding, "effect", "fails") ? "Also" : "Warning", text);
	}
	if (json_array_size(findings) > MAX_FURTHER_FINDINGS + 1) {
		TEXT_FORMAT(text, "%zu more findings", json_array_size(findings) - MAX_FURTHER_FINDINGS - 1);
		add_line(problem, "Also", text);
	}
}

/* Such as "3 miscompares in fill", which a finding says better. */
static bool counts_records(const char *reason)
{
	char *rest = NULL;
	const uint64_t count = strtoull(reason, &rest, 10);
	for (enum failure_class category = 0; count && *rest == ' ' && category < CLASS_COUNT; category++) {
		const char *noun = failure_class_noun(category, count);
		if (strncmp(rest + 1, noun, strlen(noun)) == 0)
			return true;
	}
	return false;
}

/* Returns what follows the title of the device that the reason is about, or NULL. */
static const char *reason_about(const char *reason, const json_t *device)
{
	const struct device_title title = saved_device_title(device);
	const size_t length = strlen(title.text);
	return strncmp(reason, title.text, length) == 0 && strncmp(reason + length, ": ", 2) == 0 ? reason + length + 2
												  : NULL;
}

static const char *own_reason(const struct problem *problem, const char *reason)
{
	if (problem->device)
		return reason_about(reason, problem->device);
	FOR_EACH(device, json_object_get(problem->run, "devices"))
		if (reason_about(reason, device))
			return NULL;
	return reason;
}

static size_t add_reasons(struct problem *problem, bool has_failing_finding)
{
	size_t added = 0;
	FOR_EACH(reason, json_object_get(problem->run, "reasons")) {
		const char *text = own_reason(problem, text_of(reason));
		if (!text || (has_failing_finding && counts_records(text)))
			continue;
		add_line(problem, "Reason", text);
		added++;
		/* Cards that were stopped together differ by a few figures. */
		for (; *text; text++)
			if (isalpha((unsigned char)*text))
				TEXT_APPEND(problem->key, "%c", *text);
	}
	return added;
}

static json_t *findings_to_tell(const json_t *judged)
{
	json_t *findings = elements_with(json_object_get(judged, "findings"), "effect", "fails");
	json_auto_t *warnings = elements_with(json_object_get(judged, "findings"), "effect", "warns");
	json_array_extend(findings, warnings);
	return findings;
}

/* The run's own action is told only if no device's is the same. */
static const json_t *whose_action(const struct problem *problem)
{
	FOR_EACH(device, problem->device ? NULL : json_object_get(problem->run, "devices"))
		if (member_is(device, "advice", member_text(problem->run, "advice")))
			return NULL;
	return problem->device ? problem->device : problem->run;
}

/* Returns its tone, or NULL if there is nothing to tell. */
static const char *describe(struct problem *problem)
{
	const json_t *judged = problem->device ? problem->device : problem->run;
	json_auto_t *findings = findings_to_tell(judged);
	const json_t *first = json_array_get(findings, 0);
	const bool fails = member_is(first, "effect", "fails");
	TEXT_FORMAT(problem->heading, "%s: ", problem->device ? saved_device_title(problem->device).text : "The run");
	if (first && !fails)
		TEXT_APPEND(problem->heading, "a warning of ");
	if (first)
		add_finding(problem, first);
	const bool has_reasons = add_reasons(problem, fails) > 0;
	if (!first && !has_reasons)
		return NULL;
	const bool is_failed = fails || member_is(problem->device, "verdict", "fail");
	if (!first)
		TEXT_APPEND(problem->heading, "%s", is_failed ? "it failed" : "less was tested than asked");
	const json_t *advised = whose_action(problem);
	add_action(problem, advised && saved_needs_action(advised) ? advised : first);
	add_further_findings(problem, findings);
	if (is_failed && action_read(judged, "action") > ACTION_RETEST)
		TEXT_APPEND(problem->key, " %s", problem->heading);
	if (is_failed)
		return "fail";
	return has_reasons ? "incomplete" : "warning";
}

static void name_as_alike(json_t *told, const json_t *device)
{
	json_t *lines = json_object_get(told, "lines");
	json_t *last = json_array_get(lines, json_array_size(lines) - 1);
	const struct device_title title = saved_device_title(device);
	if (member_is(last, "label", "Likewise"))
		json_object_set_new(last, "text", json_sprintf("%s, %s", member_text(last, "text"), title.text));
	else
		json_array_append_new(lines, json_pack("{ssss}", "label", "Likewise", "text", title.text));
}

static void tell(const json_t *run, const json_t *device, json_t *by_key, json_t *problems)
{
	json_auto_t *lines = json_array();
	struct problem problem = { run, device, lines, "", "" };
	const char *tone = describe(&problem);
	if (!tone)
		return;
	json_t *told = device ? json_object_get(by_key, problem.key) : NULL;
	if (member_is(told, "tone", tone)) {
		name_as_alike(told, device);
		return;
	}
	told = json_pack("{sssssO}", "tone", tone, "heading", problem.heading, "lines", lines);
	json_object_set(by_key, problem.key, told);
	json_array_append_new(problems, told);
}

json_t *summary_problems(const json_t *run)
{
	json_t *problems = json_array();
	json_auto_t *by_key = json_object();
	json_auto_t *devices = devices_worst_first(run);
	size_t next = 0;
	for (; member_is(json_array_get(devices, next), "verdict", "fail"); next++)
		tell(run, json_array_get(devices, next), by_key, problems);
	tell(run, NULL, by_key, problems);
	for (; next < json_array_size(devices); next++)
		tell(run, json_array_get(devices, next), by_key, problems);
	return problems;
}
