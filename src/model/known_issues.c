#include "model/known_issues.h"

#include <inttypes.h>

#include "base/json_util.h"
#include "base/text.h"
#include "model/known_issue_line.h"

static bool member_matches(const json_t *line, const char *key, const char *name)
{
	return !*member_text(line, key) || known_issue_pattern_matches(member_text(line, key), name);
}

static bool is_about_device(const json_t *line, const struct run_device *tested)
{
	static const struct device none;
	const struct device *device = tested ? &tested->device : &none;
	return (member_matches(line, "device", device->name) || member_matches(line, "device", device->platform)) &&
	       member_matches(line, "driver", device->driver);
}

static bool is_about_pair(const json_t *line, const char *workload, const char *kind)
{
	return member_matches(line, "workload", workload) && member_matches(line, "kind", kind);
}

static bool expects(const json_t *line, const struct run_device *device, const struct failure *failure)
{
	/* A stop cuts a hang short, before it has lasted for the hang_timeout. */
	const bool is_its_check =
		member_matches(line, "check", failure->check) ||
		(strcmp(failure->check, "worker.stop") == 0 && member_matches(line, "check", "worker.progress"));
	return is_its_check && is_about_pair(line, failure->workload, failure->kind) && is_about_device(line, device);
}

void known_issues_skip_pairs(const struct plan *plan, struct run_device *device)
{
	FOR_EACH(line, plan->known_issues) {
		if (!known_issue_is_skip(line) || !is_about_device(line, device))
			continue;
		const char *comment = member_text(line, "comment");
		for (struct pair *pair = device->pairs; pair < device->pairs + device->pair_count; pair++) {
			if (pair->skipped || !is_about_pair(line, pair->workload, pair->kind))
				continue;
			pair->skipped = true;
			pair->known_issue_line = member_count(line, "line");
			TEXT_FORMAT(pair->reason, "line %" PRIu64 " of the known issues skips it%s%s",
				    pair->known_issue_line, *comment ? ": " : "", comment);
		}
	}
}

static const json_t *find_line(const struct plan *plan, const struct run_device *device, const struct failure *failure)
{
	FOR_EACH(line, plan->known_issues)
		if (expects(line, device, failure))
			return line;
	return NULL;
}

void known_issues_excuse(const struct plan *plan, const struct run_device *device, struct failure *failure)
{
	const json_t *line = failure_is_of_hardware(failure) ? NULL : find_line(plan, device, failure);
	if (!line)
		return;
	failure->severity = SEVERITY_WARNING;
	failure->known_issue_line = member_count(line, "line");
	if (!*failure->known_issue)
		TEXT_COPY(failure->known_issue, member_text(line, "comment"));
	if (!*failure->known_issue)
		TEXT_FORMAT(failure->known_issue, "line %" PRIu64, failure->known_issue_line);
}

/* Any record counts, also one that an earlier line has excused. */
static bool has_matched(const struct run *run, const json_t *line)
{
	for (const struct failure *record = run->failures; record < run->failures + run->failure_count; record++) {
		const size_t index = run_device_index(run, record->device);
		if (expects(line, index < run->device_count ? &run->devices[index] : NULL, record))
			return true;
	}
	return false;
}

/* A pair that was set aside may never have got as far as the line's failure. */
static bool had_its_chance(const struct run *run, const json_t *line)
{
	const bool is_of_no_pair = member_is(line, "workload", KNOWN_ISSUE_NONE);
	for (const struct run_device *device = run->devices; device < run->devices + run->device_count; device++)
		for (const struct pair *pair = device->pairs; pair < device->pairs + device->pair_count; pair++)
			if (pair_is_runnable(pair) && pair_was_tested(pair) &&
			    (is_of_no_pair || is_about_pair(line, pair->workload, pair->kind)) &&
			    is_about_device(line, device))
				return true;
	return false;
}

static json_t *list_perhaps_fixed(const struct run *run)
{
	json_t *list = json_array();
	FOR_EACH(line, run->has_ended ? run->plan.known_issues : NULL)
		if (!known_issue_is_skip(line) && !has_matched(run, line) && had_its_chance(run, line))
			json_array_append_new(list, json_pack("{sOss}", "line", json_object_get(line, "line"), "text",
							      known_issue_format(line, false).text));
	return list;
}

static json_t *sum_up(const struct run *run)
{
	json_int_t excused = 0;
	for (size_t i = 0; i < run->failure_count; i++)
		excused += run->failures[i].known_issue_line != 0;
	json_int_t skipped = 0;
	for (const struct run_device *device = run->devices; device < run->devices + run->device_count; device++)
		for (size_t i = 0; i < device->pair_count; i++)
			skipped += device->pairs[i].known_issue_line != 0;
	return json_pack("{sI sI so sO}", "excused", excused, "skipped", skipped, "perhaps_fixed",
			 list_perhaps_fixed(run), "lines", run->plan.known_issues);
}

/* The first of each set of repeats, with only what a line is written from. */
static json_t *list_broken_checks(const struct run *run)
{
	json_t *list = json_array();
	for (const struct failure *record = run->failures; record < run->failures + run->failure_count; record++) {
		const struct failure *first = run->failures;
		while (!failure_is_repeat(first, record))
			first++;
		if (first != record)
			continue;
		json_t *object = json_pack("{ssssss}", "check", record->check, "class",
					   failure_class_name(record->category), "severity", failure_severity(record));
		member_set_text(object, "device", record->device);
		member_set_text(object, "workload", record->workload);
		member_set_text(object, "kind", record->kind);
		if (record->known_issue_line)
			member_set_count(object, "known_issue_line", record->known_issue_line);
		json_array_append_new(list, object);
	}
	return list;
}

void known_issues_write(const struct run *run, json_t *object)
{
	if (run->plan.known_issues)
		json_object_set_new(object, "known_issues", sum_up(run));
	if (run->has_ended && run->failure_count > FAILURES_IN_RUN)
		json_object_set_new(object, "broken_checks", list_broken_checks(run));
}
