#include "model/run.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/text.h"
#include "model/json_util.h"
#include "model/options.h"
#include "model/verdict.h"

struct run *run_new(const struct plan *plan)
{
	struct run *run = heap_zeroed(1, sizeof *run);
	run->plan = *plan;
	run->shortfalls = json_array();
	return run;
}

void run_free(struct run *run)
{
	if (!run)
		return;
	for (size_t i = 0; i < run->device_count; i++) {
		free(run->devices[i].pairs);
		json_decref(run->devices[i].shortfalls);
		json_decref(run->devices[i].notes);
	}
	free(run->devices);
	free(run->failures);
	json_decref(run->shortfalls);
	free(run);
}

struct run_device *run_add_device(struct run *run, const struct device *device, const json_t *offers)
{
	run->devices = heap_resize(run->devices, run->device_count + 1, sizeof *run->devices);
	struct run_device *added = &run->devices[run->device_count++];
	*added = (struct run_device){
		.device = *device,
		.pairs = heap_zeroed(json_array_size(offers), sizeof *added->pairs),
		.shortfalls = json_array(),
		.notes = json_array(),
	};

	for (size_t i = 0; i < json_array_size(offers); i++) {
		const json_t *offer = json_array_get(offers, i);
		if (!plan_selects(&run->plan, member_text(offer, "name"), member_text(offer, "kind")))
			continue;
		struct pair *pair = &added->pairs[added->pair_count++];
		TEXT_COPY(pair->workload, member_text(offer, "name"));
		TEXT_COPY(pair->kind, member_text(offer, "kind"));
		TEXT_COPY(pair->reason, member_text(offer, "reason"));
		pair->skipped = *pair->reason;
		pair->races_host = *member_text(offer, "mode");
	}
	return added;
}

struct pair *run_find_pair(const struct run_device *device, const char *workload, const char *kind)
{
	for (size_t i = 0; i < device->pair_count; i++)
		if (strcmp(device->pairs[i].workload, workload) == 0 && strcmp(device->pairs[i].kind, kind) == 0)
			return &device->pairs[i];
	return NULL;
}

bool pair_is_runnable(const struct pair *pair)
{
	return !pair->skipped && !pair->set_aside;
}

const struct failure *run_add_failure(struct run *run, const struct failure *failure)
{
	uint32_t repeats = 0;
	for (size_t i = 0; i < run->failure_count; i++)
		if (failure_is_repeat(&run->failures[i], failure) && ++repeats == RECORDS_PER_CHECK) {
			run->failures[i].count += failure->count;
			return &run->failures[i];
		}

	run->failures = heap_resize(run->failures, run->failure_count + 1, sizeof *run->failures);
	struct failure *record = &run->failures[run->failure_count++];
	*record = *failure;
	record->id = run->failure_count;
	record->seed = known(run->plan.seed.value);
	return record;
}

static const char *pair_state(const struct pair *pair)
{
	if (!pair_is_runnable(pair))
		return pair->skipped ? "skipped" : "set_aside";
	return pair->counters.rounds ? "ran" : "waiting";
}

static json_t *pair_to_json(const struct run *run, const struct run_device *device, const struct pair *pair)
{
	json_t *object = json_pack("{ssssss}", "name", pair->workload, "kind", pair->kind, "state", pair_state(pair));
	member_set_text(object, "reason", pair->reason);
	if (pair->skipped)
		return object;

	if (pair->races_host)
		member_set_text(object, "mode", pair->counters.overlaps ? "concurrent" : "relay");
	counters_write(&pair->counters, object);

	uint64_t failures = 0;
	uint64_t warnings = 0;
	for (size_t i = 0; i < run->failure_count; i++) {
		const struct failure *record = &run->failures[i];
		if (strcmp(record->device, device->device.id) == 0 && strcmp(record->workload, pair->workload) == 0 &&
		    strcmp(record->kind, pair->kind) == 0)
			*(failure_is_warning(record) ? &warnings : &failures) += record->count;
	}
	member_set_count(object, "failures", failures);
	member_set_count(object, "warnings", warnings);
	return object;
}

static json_t *run_device_to_json(const struct run *run, const struct run_device *device)
{
	json_t *object = device_to_json(&device->device);
	member_set_text(object, "verdict", verdict_name(verdict_of_device(run, device, NULL)));
	member_set_text(object, "phase", device->phase);
	member_set_count(object, "threads", device->threads);
	member_set_count(object, "budget_bytes", device->budget_bytes);
	member_set_count(object, "covered_bytes", device->covered_bytes);
	member_set_seconds(object, "tested_seconds", device->tested_usec);
	json_object_set_new(object, "notes", json_copy(device->notes));

	json_t *pairs = json_array();
	for (size_t i = 0; i < device->pair_count; i++)
		json_array_append_new(pairs, pair_to_json(run, device, &device->pairs[i]));
	json_object_set_new(object, "workloads", pairs);
	return object;
}

json_t *run_to_json(const struct run *run)
{
	json_t *reasons = json_array();
	const enum verdict verdict = verdict_of_run(run, reasons);
	json_t *object = json_pack("{sI ss ss so so s{ssss} ss}", "id", (json_int_t)run->id, "state",
				   run->has_ended ? "ended" : "running", "verdict", verdict_name(verdict), "reasons",
				   reasons, "plan", plan_to_json(&run->plan), "host", "name", run->host_name, "kernel",
				   run->host_kernel, "started", clock_format(run->started).text);
	if (run->has_ended)
		member_set_text(object, "ended", clock_format(run->ended).text);

	uint64_t tested_usec = 0;
	json_t *devices = json_array();
	for (size_t i = 0; i < run->device_count; i++) {
		tested_usec = larger(tested_usec, run->devices[i].tested_usec);
		json_array_append_new(devices, run_device_to_json(run, &run->devices[i]));
	}
	member_set_seconds(object, "tested_seconds", tested_usec);
	json_object_set_new(object, "devices", devices);
	return object;
}

json_t *run_to_json_with_failures(const struct run *run)
{
	json_t *object = run_to_json(run);
	json_t *failures = json_array();
	for (size_t i = 0; i < smaller(run->failure_count, FAILURES_IN_RUN); i++)
		json_array_append_new(failures, failure_to_json(&run->failures[i]));
	json_object_set_new(object, "failures", failures);
	return object;
}
