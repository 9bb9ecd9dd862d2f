#include <stdlib.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/json_util.h"
#include "base/text.h"
#include "config/options.h"
#include "model/known_issues.h"
#include "model/run.h"
#include "model/run_findings.h"
#include "model/verdict.h"

static const char *pair_state(const struct pair *pair)
{
	if (!pair_is_runnable(pair))
		return pair->skipped ? "skipped" : "set_aside";
	return pair->counters.rounds ? "ran" : "waiting";
}

static json_t *pair_to_json(const struct pair *pair)
{
	json_t *object = json_pack("{ssssss}", "name", pair->workload, "kind", pair->kind, "state", pair_state(pair));
	member_set_text(object, "reason", pair->reason);
	if (pair->known_issue_line)
		member_set_count(object, "known_issue_line", pair->known_issue_line);
	if (pair->skipped)
		return object;

	if (pair->races_host)
		member_set_text(object, "mode", pair->counters.overlaps ? "concurrent" : "relay");
	counters_write(&pair->counters, object);
	member_set_count(object, "failures", pair->failures);
	member_set_count(object, "warnings", pair->warnings);
	if (pair->excused)
		member_set_count(object, "excused", pair->excused);
	return object;
}

static void write_incomplete_action(enum action action, json_t *object)
{
	if (action != ACTION_NONE)
		member_set_text(object, "incomplete_action", action_name(action));
}

/* A run's advice is that of its worst device, or that for its own records and reasons if it is more drastic. */
static void advise(const struct run *run, json_t *object)
{
	const enum verdict verdict = verdict_read(object);
	struct advice of_devices = { ACTION_NONE, NULL };
	FOR_EACH(device, json_object_get(object, "devices")) {
		const struct advice advice = verdict_advice(run, member_text(device, "id"), verdict_read(device),
							    action_read(device, "incomplete_action"));
		advice_write(advice, device);
		if (verdict_read(device) == verdict && advice.action > of_devices.action)
			of_devices = advice;
	}
	const struct advice own = verdict_advice(run, "", verdict, action_read(object, "incomplete_action"));
	const bool own_says_more =
		own.action > larger(of_devices.action, ACTION_RETEST) && (verdict != VERDICT_FAIL || !of_devices.cause);
	advice_write(of_devices.cause && !own_says_more ? of_devices : own, object);
}

static void write_findings(const struct run *run, json_t *object)
{
	json_object_set_new(object, "findings", run_findings(run, ""));
	FOR_EACH(device, json_object_get(object, "devices"))
		json_object_set_new(device, "findings", run_findings(run, member_text(device, "id")));
}

/* A run that has only the records, and of the plan what decides whether they fail it. */
static struct run *restore_records(const json_t *object)
{
	const json_t *saved_plan = json_object_get(object, "plan");
	struct plan plan = { .strict = member_flag(saved_plan, "strict") };
	FOR_EACH(name, json_object_get(saved_plan, "fail_on"))
		if (plan.fail_on.count < MAX_LIST_ITEMS)
			text_copy(plan.fail_on.names[plan.fail_on.count++], NAME_SIZE, text_of(name));
	struct run *run = run_new(&plan);
	FOR_EACH(stored, json_object_get(object, "failures")) {
		struct failure record;
		if (failure_restore(&record, stored) < 0)
			continue;
		if (!json_object_get(stored, "action"))
			advice_write(failure_advice(&record), stored);
		run_restore_failure(run, &record);
		run->failures[run->failure_count - 1].id = record.id;
	}
	return run;
}

void run_json_add_advice(json_t *object)
{
	struct run *run = restore_records(object);
	const bool is_run = json_object_get(object, "verdict");
	if (is_run && !json_object_get(object, "action"))
		advise(run, object);
	/* Saved findings know more only if records were left out. */
	const json_t *records = json_object_get(object, "failures");
	const bool has_all = records && json_array_size(records) != FAILURES_IN_RUN;
	if (is_run && (has_all || !json_object_get(object, "findings")))
		write_findings(run, object);
	run_free(run);
}

static json_t *run_device_to_json(const struct run *run, const struct run_device *device)
{
	json_t *object = device_to_json(&device->device);
	identity_write(&device->identity, object);
	member_set_text(object, "verdict", verdict_name(verdict_of_device(run, device)));
	member_set_text(object, "phase", phase_name(device->phase));
	member_set_count(object, "threads", device->threads);
	member_set_count(object, "budget_bytes", device->budget_bytes);
	member_set_count(object, "covered_bytes", device->covered_bytes);
	member_set_seconds(object, "tested_seconds", device->tested_usec);
	member_set_count(object, "failures", device->failures);
	reading_write(&device->first_reading, object, "sensors_at_start");
	reading_write(&device->peak, object, "sensors_peak");
	reading_write(&device->reading, object, "sensors");
	if (device->mean_watts > 0)
		json_object_set_new(object, "mean_watts", json_real(device->mean_watts));
	json_object_set_new(object, "notes", json_copy(device->notes));
	json_object_set_new(object, "unwatched", json_deep_copy(device->unwatched));
	json_object_set_new(object, "measured", measures_to_json(&device->measured));
	write_incomplete_action(device->incomplete_action, object);

	json_t *pairs = json_array();
	for (size_t i = 0; i < device->pair_count; i++)
		json_array_append_new(pairs, pair_to_json(&device->pairs[i]));
	json_object_set_new(object, "workloads", pairs);
	return object;
}

json_t *run_to_json(const struct run *run)
{
	json_t *reasons = json_array();
	const enum verdict verdict = verdict_of_run(run, reasons);
	json_t *object =
		json_pack("{sI ss ss so so s{ssss} ss}", "id", (json_int_t)run->id, "state", run_state(run), "verdict",
			  verdict_name(verdict), "reasons", reasons, "plan", plan_to_json(&run->plan), "host", "name",
			  run->host_name, "kernel", run->host_kernel, "started", clock_format(run->started).text);
	member_set_text(object, "version", PACKAGE_VERSION);
	if (run->plan.limits)
		json_object_set(object, "limits", run->plan.limits);
	known_issues_write(run, object);
	if (run->is_check)
		json_object_set_new(object, "check", json_true());
	if (run->stopping)
		json_object_set_new(object, "stopped", json_true());
	write_incomplete_action(run->incomplete_action, object);
	if (run->has_ended)
		member_set_text(object, "ended", clock_format(run->ended).text);
	if (run->machine_crashes)
		member_set_count(object, "machine_crashes", run->machine_crashes);

	uint64_t tested_usec = 0;
	json_t *devices = json_array();
	for (size_t i = 0; i < run->device_count; i++) {
		tested_usec = larger(tested_usec, run->devices[i].tested_usec);
		json_array_append_new(devices, run_device_to_json(run, &run->devices[i]));
	}
	member_set_seconds(object, "tested_seconds", tested_usec);
	json_object_set_new(object, "devices", devices);
	advise(run, object);
	write_findings(run, object);
	return object;
}

/* Which records a run carries first. */
enum precedence {
	FIRST_FAILURES_OF_A_DEVICE,
	OTHER_FAILURES,
	WARNINGS,
	CONFORMANCE_WARNINGS,
	EXCUSED,
	PRECEDENCE_COUNT,
};

static enum precedence take_precedence(const struct run *run, const struct failure *record, uint32_t *seen_by_device)
{
	if (record->known_issue_line)
		return EXCUSED;
	if (failure_is_warning(record))
		return record->category == CLASS_CONFORMANCE ? CONFORMANCE_WARNINGS : WARNINGS;
	const size_t device = run_device_index(run, record->device);
	return seen_by_device[device]++ < FAILURES_OF_EACH_DEVICE ? FIRST_FAILURES_OF_A_DEVICE : OTHER_FAILURES;
}

json_t *run_to_json_with_failures(const struct run *run)
{
	uint32_t *seen_by_device = heap_zeroed(run->device_count + 1, sizeof *seen_by_device);
	enum precedence *precedences = heap_zeroed(run->failure_count + 1, sizeof *precedences);
	uint64_t places[PRECEDENCE_COUNT] = { 0 };
	for (size_t i = 0; i < run->failure_count; i++) {
		precedences[i] = take_precedence(run, &run->failures[i], seen_by_device);
		places[precedences[i]]++;
	}
	uint64_t left = FAILURES_IN_RUN;
	for (size_t precedence = 0; precedence < PRECEDENCE_COUNT; precedence++) {
		places[precedence] = smaller(places[precedence], left);
		left -= places[precedence];
	}

	json_t *failures = json_array();
	for (size_t i = 0; i < run->failure_count; i++)
		if (places[precedences[i]] > 0) {
			places[precedences[i]]--;
			json_array_append_new(failures, failure_to_json(&run->failures[i]));
		}
	free(precedences);
	free(seen_by_device);
	json_t *object = run_to_json(run);
	json_object_set_new(object, "failures", failures);
	return object;
}
