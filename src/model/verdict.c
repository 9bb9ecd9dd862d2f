#include "model/verdict.h"

#include <math.h>
#include <stdlib.h>

#include "base/heap.h"
#include "base/json_util.h"
#include "model/limits.h"
#include "model/reason.h"

struct reasons {
	struct reason *each;
	size_t count;
};

static void add(struct reasons *reasons, const struct run_device *device, struct reason reason)
{
	reason.device = device;
	reasons->each = heap_resize(reasons->each, reasons->count + 1, sizeof reason);
	reasons->each[reasons->count++] = reason;
}

/* A workload or kind that was asked for by name must run in at least one pair, or be skipped by a known issue. */
static void add_unmet_names(struct reasons *reasons, const struct run_device *device, const struct name_list *list,
			    enum reason_kind kind)
{
	for (uint32_t n = 0; n < list->count; n++) {
		const char *name = list->names[n];
		const struct pair *telling = NULL;
		bool runs = strcmp(name, "all") == 0;
		for (const struct pair *pair = device->pairs; pair < device->pairs + device->pair_count; pair++) {
			if (pair_is_background(pair) ||
			    strcmp(kind == REASON_KIND_UNMET ? pair->kind : pair->workload, name) != 0)
				continue;
			runs |= !pair->skipped || pair->known_issue_line;
			/* Why a pair that should have run did not says most. */
			telling = !telling || pair->was_offered > telling->was_offered ? pair : telling;
		}
		if (!runs)
			add(reasons, device,
			    (struct reason){ kind, .name = name,
					     .text = telling ? telling->reason : "the device does not offer it" });
	}
}

/* Races count as operations only if their two sides met. */
static void add_vacuous_races(struct reasons *reasons, const struct run_device *device, const struct name_list *named)
{
	for (uint32_t n = 0; n < named->count; n++) {
		struct counters sum = { 0 };
		for (const struct pair *pair = device->pairs; pair < device->pairs + device->pair_count; pair++)
			if (strcmp(pair->workload, named->names[n]) == 0)
				counters_add(&sum, &pair->counters);
		if (sum.inconclusive > 0 && sum.operations == 0)
			add(reasons, device, (struct reason){ REASON_NEVER_MET, .name = named->names[n] });
	}
}

static void add_unmeasured_limits(struct reasons *reasons, const struct run_device *device, json_t *bounds)
{
	const char *key = NULL;
	const json_t *value = NULL;
	json_object_foreach(bounds, key, value)
		if (!limit_figure(key) || isnan(run_device_figure(device, limit_figure(key))))
			add(reasons, device, (struct reason){ REASON_UNMEASURED, .name = key });
}

static void add_missing_work(struct reasons *reasons, const struct plan *plan, const struct run_device *device)
{
	add_unmet_names(reasons, device, &plan->workloads, REASON_WORKLOAD_UNMET);
	add_unmet_names(reasons, device, &plan->kinds, REASON_KIND_UNMET);
	add_vacuous_races(reasons, device, &plan->workloads);
	bool any_tested = false;
	bool any_untested = false;
	for (const struct pair *pair = device->pairs; pair < device->pairs + device->pair_count; pair++) {
		if (pair_is_background(pair))
			continue;
		any_tested |= pair_was_tested(pair);
		any_untested |= pair_is_missed(pair);
	}
	if (!any_tested) {
		add(reasons, device, (struct reason){ .kind = REASON_NOTHING_TESTED });
		return;
	}
	if (device->tested_usec < plan->duration_usec)
		add(reasons, device,
		    (struct reason){ REASON_TOO_SHORT, .actual = device->tested_usec, .wanted = plan->duration_usec });
	add_unmeasured_limits(reasons, device, limits_of_model(plan->limits, device->device.name));
	if (any_untested)
		add(reasons, device, (struct reason){ .kind = REASON_UNTESTED_PAIRS });
	if (!device->all_verified && !device->ended_by_known_issue)
		add(reasons, device, (struct reason){ .kind = REASON_UNVERIFIED });
	if (!device->device.has_svm && name_list_has(&plan->kinds, "all"))
		add(reasons, device, (struct reason){ .kind = REASON_NO_SVM });
}

static void add_missing_devices(struct reasons *reasons, const struct run *run)
{
	if (run->device_count == 0 && reasons->count == 0)
		add(reasons, NULL, (struct reason){ .kind = REASON_NO_DEVICE });
	if (run->device_count < run->plan.expect_devices)
		add(reasons, NULL,
		    (struct reason){ REASON_TOO_FEW_DEVICES, .actual = run->device_count,
				     .wanted = run->plan.expect_devices });
}

/* Every verdict is derived here: a device's, or with NULL that of what belongs to no device. */
static enum verdict derive(const struct run *run, const struct run_device *device, struct reasons *reasons)
{
	const size_t before = reasons->count;
	for (const struct failure_group *group = run->groups; group < run->groups + run->group_count; group++) {
		const struct failure *record = &run->failures[group->gravest];
		if (strcmp(record->device, device ? device->device.id : "") == 0 && plan_fails_on(&run->plan, record))
			add(reasons, device,
			    (struct reason){ REASON_RECORDS, .record = record, .actual = group->count });
	}
	const bool failed = reasons->count > before;
	FOR_EACH(sentence, device ? device->incomplete_reasons : run->incomplete_reasons)
		add(reasons, device, (struct reason){ REASON_REPORTED, .text = json_string_value(sentence) });
	/* Said from the start, so that nobody waits hours to learn it. */
	if (device && !run->is_check && *run->plan.limits_file &&
	    json_object_size(limits_of_model(run->plan.limits, device->device.name)) == 0)
		add(reasons, device, (struct reason){ .kind = REASON_NO_LIMITS });
	if (!run->has_ended)
		return failed ? VERDICT_FAIL : VERDICT_PENDING;
	if (!device)
		add_missing_devices(reasons, run);
	if (failed)
		return VERDICT_FAIL;
	if (device && !run->is_check)
		add_missing_work(reasons, &run->plan, device);
	return reasons->count > before || (device && run->store_failed) ? VERDICT_INCOMPLETE : VERDICT_PASS;
}

enum verdict verdict_of_device(const struct run *run, const struct run_device *device)
{
	struct reasons reasons = { 0 };
	const enum verdict verdict = derive(run, device, &reasons);
	free(reasons.each);
	return verdict;
}

static void put_decisive_first(struct reasons *reasons)
{
	struct reason *gravest = NULL;
	for (struct reason *reason = reasons->each; reason < reasons->each + reasons->count; reason++)
		if (reason->record && (!gravest || failure_is_graver(reason->record, gravest->record)))
			gravest = reason;
	if (!gravest)
		return;
	const struct reason decisive = *gravest;
	memmove(reasons->each + 1, reasons->each, (size_t)(gravest - reasons->each) * sizeof decisive);
	reasons->each[0] = decisive;
	reasons->each[0].is_decisive = true;
}

enum verdict verdict_of_run(const struct run *run, json_t *sentences)
{
	struct reasons reasons = { 0 };
	enum verdict worst = derive(run, NULL, &reasons);
	for (size_t i = 0; i < run->device_count; i++)
		worst = larger(worst, derive(run, &run->devices[i], &reasons));
	if (sentences && worst == VERDICT_FAIL)
		put_decisive_first(&reasons);
	for (size_t i = 0; sentences && i < reasons.count; i++)
		json_array_append_new(sentences, reason_sentence(&run->plan, &reasons.each[i]));
	free(reasons.each);
	return worst;
}

static const struct failure *find_decisive(const struct run *run, const char *device_id)
{
	const struct failure *decisive = NULL;
	for (const struct failure_group *group = run->groups; group < run->groups + run->group_count; group++) {
		const struct failure *record = &run->failures[group->gravest];
		if (strcmp(record->device, device_id) == 0 && plan_fails_on(&run->plan, record) &&
		    (!decisive || failure_is_graver(record, decisive)))
			decisive = record;
	}
	return decisive;
}

/* Whether a warning may name the cause of a failure. A setting can make a card slow, but not wrong. */
static bool may_explain(const struct failure *warning, const struct failure *decisive)
{
	return decisive->category == CLASS_DEGRADED || failure_advice(warning).action != ACTION_FIX_HOST;
}

struct advice verdict_advice(const struct run *run, const char *device_id, enum verdict verdict,
			     enum action incomplete_action)
{
	const struct failure *decisive = find_decisive(run, device_id);
	struct advice of_warnings = { ACTION_NONE,
				      verdict == VERDICT_PASS ? "it passed" : "nothing has failed so far" };
	bool host_is_unsound = false;
	for (const struct failure_group *group = run->groups; group < run->groups + run->group_count; group++) {
		const struct failure *record = &run->failures[group->gravest];
		const bool is_of_host = decisive && strcmp(record->check, "host.memory_uncorrected") == 0;
		const bool is_own = strcmp(record->device, device_id) == 0 && !plan_fails_on(&run->plan, record) &&
				    !failure_is_harmless(record) && (!decisive || may_explain(record, decisive));
		host_is_unsound |= is_of_host;
		if ((is_own || is_of_host) && failure_advice(record).action > of_warnings.action)
			of_warnings = failure_advice(record);
	}
	struct advice advice = of_warnings;
	if (decisive)
		advice = failure_advice(decisive);
	else if (verdict == VERDICT_FAIL)
		advice = (struct advice){ ACTION_RETEST, "it failed, and the records of that are not at hand" };
	else if (verdict == VERDICT_INCOMPLETE)
		advice = (struct advice){ incomplete_action, "less was tested than asked, for the reasons given" };
	else
		return advice;

	/* What did not pass is never left at "none", nor is the driver blamed while the host's memory is bad. */
	if (advice.action == ACTION_NONE || (host_is_unsound && advice.action == ACTION_REPORT_DRIVER))
		advice.action = ACTION_RETEST;
	return advice.action == ACTION_RETEST && of_warnings.action > ACTION_RETEST ? of_warnings : advice;
}

static void settle_pending(json_t *judged, enum verdict verdict)
{
	if (member_is(judged, "verdict", verdict_name(VERDICT_FAIL)))
		return;
	member_set_text(judged, "verdict", verdict_name(verdict));
	advice_write((struct advice){ ACTION_RETEST, "the run was cut off" }, judged);
}

void verdict_close_abandoned(json_t *run, const char *ended, const char *reason)
{
	const json_t *plan = json_object_get(run, "plan");
	const bool fails = member_flag(plan, "strict") ||
			   array_has_text(json_object_get(plan, "fail_on"), failure_class_name(CLASS_INTERRUPTED));
	member_set_text(run, "state", "ended");
	member_set_text(run, "ended", ended);
	settle_pending(run, fails ? VERDICT_FAIL : VERDICT_INCOMPLETE);
	sentences_add(json_object_get(run, "reasons"), reason);
	FOR_EACH(device, json_object_get(run, "devices")) {
		settle_pending(device, VERDICT_INCOMPLETE);
		member_set_text(device, "phase", "ended");
	}
}

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = { "pass", "pending", "incomplete", "fail" };
	return names[verdict];
}

enum verdict verdict_read(const json_t *judged)
{
	enum verdict verdict = VERDICT_FAIL;
	while (verdict != VERDICT_PASS && !member_is(judged, "verdict", verdict_name(verdict)))
		verdict--;
	return member_is(judged, "verdict", verdict_name(verdict)) ? verdict : VERDICT_INCOMPLETE;
}

enum exit_status verdict_exit_status(const char *verdict)
{
	if (strcmp(verdict, verdict_name(VERDICT_PASS)) == 0)
		return STATUS_PASS;
	return strcmp(verdict, verdict_name(VERDICT_FAIL)) == 0 ? STATUS_FAIL : STATUS_INCOMPLETE;
}
