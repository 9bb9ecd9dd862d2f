#include "model/run.h"

#include <stdlib.h>

#include "base/heap.h"
#include "base/json_util.h"
#include "base/text.h"

bool plan_has_background_load(const struct plan *plan, const struct device *device)
{
	return plan->background_load == BOOLEAN_AUTO ? !device_is_cpu(device) : plan->background_load == BOOLEAN_TRUE;
}

bool plan_fails_on(const struct plan *plan, const struct failure *record)
{
	return !record->known_issue_line && (!failure_is_warning(record) || plan->strict ||
					     name_list_has(&plan->fail_on, failure_class_name(record->category)));
}

void plan_release_files(struct plan *plan)
{
	json_decref(plan->limits);
	json_decref(plan->known_issues);
	plan->limits = plan->known_issues = NULL;
}

struct run *run_new(const struct plan *plan)
{
	struct run *run = heap_zeroed(1, sizeof *run);
	run->plan = *plan;
	json_incref(plan->limits);
	json_incref(plan->known_issues);
	run->incomplete_reasons = json_array();
	return run;
}

void run_free(struct run *run)
{
	if (!run)
		return;
	for (size_t i = 0; i < run->device_count; i++) {
		free(run->devices[i].pairs);
		json_decref(run->devices[i].incomplete_reasons);
		json_decref(run->devices[i].notes);
		json_decref(run->devices[i].unwatched);
	}
	free(run->devices);
	free(run->failures);
	free(run->groups);
	plan_release_files(&run->plan);
	json_decref(run->incomplete_reasons);
	free(run);
}

struct run_device *run_add_device(struct run *run, const struct device *device, const json_t *offers)
{
	run->devices = heap_resize(run->devices, run->device_count + 1, sizeof *run->devices);
	struct run_device *added = &run->devices[run->device_count++];
	*added = (struct run_device){
		.device = *device,
		.pairs = heap_zeroed(json_array_size(offers), sizeof *added->pairs),
		.incomplete_reasons = json_array(),
		.notes = json_array(),
		.unwatched = json_array(),
	};

	FOR_EACH(offer, offers) {
		if (member_is(offer, "name", BACKGROUND_WORKLOAD) ||
		    !plan_selects(&run->plan, member_text(offer, "name"), member_text(offer, "kind")))
			continue;
		struct pair *pair = &added->pairs[added->pair_count++];
		TEXT_COPY(pair->workload, member_text(offer, "name"));
		TEXT_COPY(pair->kind, member_text(offer, "kind"));
		TEXT_COPY(pair->reason, member_text(offer, "reason"));
		pair->skipped = *pair->reason;
		pair->was_offered = !pair->skipped;
		pair->races_host = *member_text(offer, "mode");
	}
	return added;
}

void run_device_add_background(struct run_device *device)
{
	device->pairs = heap_resize(device->pairs, device->pair_count + 1, sizeof *device->pairs);
	device->pairs[device->pair_count++] = (struct pair){ .workload = BACKGROUND_WORKLOAD, .kind = BACKGROUND_KIND };
}

size_t run_device_index(const struct run *run, const char *id)
{
	size_t index = 0;
	while (index < run->device_count && strcmp(run->devices[index].device.id, id) != 0)
		index++;
	return index;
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

bool pair_is_background(const struct pair *pair)
{
	return strcmp(pair->workload, BACKGROUND_WORKLOAD) == 0;
}

bool pair_was_tested(const struct pair *pair)
{
	return pair->counters.rounds > 0 && pair->counters.bytes_verified > 0;
}

bool pair_is_missed(const struct pair *pair)
{
	return !pair->skipped && !pair_is_background(pair) && !pair_was_tested(pair) && !pair->has_known_failure;
}

void pair_unskip(struct pair *pair)
{
	if (pair->known_issue_line)
		return;
	if (pair->skipped)
		*pair->reason = '\0';
	pair->skipped = false;
}

struct counters run_device_total(const struct run_device *device)
{
	struct counters total = { 0 };
	for (size_t i = 0; i < device->pair_count; i++)
		counters_add(&total, &device->pairs[i].counters);
	return total;
}

struct reading run_device_peak(const struct run_device *device)
{
	static const enum sensor sensors[] = { SENSOR_CORE_CELSIUS, SENSOR_MEMORY_CELSIUS, SENSOR_POWER_MILLIWATTS };
	struct reading peak = device->peak;
	for (size_t i = 0; i < COUNT_OF(sensors); i++) {
		const struct maybe latest = device->reading.of[sensors[i]];
		if (latest.known && latest.value >= peak.of[sensors[i]].value)
			peak.of[sensors[i]] = latest;
	}
	return peak;
}

const char *run_state(const struct run *run)
{
	if (run->has_ended)
		return "ended";
	return run->paused ? "paused" : "running";
}

static struct failure_group *count_in_group(struct run *run, const struct failure *record, uint64_t count)
{
	size_t index = 0;
	while (index < run->group_count && !failure_is_alike(&run->failures[run->groups[index].gravest], record))
		index++;
	if (index == run->group_count) {
		run->groups = heap_resize(run->groups, ++run->group_count, sizeof *run->groups);
		run->groups[index] = (struct failure_group){ .gravest = (size_t)(record - run->failures) };
	}
	run->groups[index].count = add_saturating(run->groups[index].count, count);
	return &run->groups[index];
}

static void count_in_device(struct run_device *device, const struct failure *failure)
{
	const uint64_t warnings = failure_is_warning(failure) ? failure->count : 0;
	const uint64_t failures = failure->count - warnings;
	device->failures = add_saturating(device->failures, failures);
	struct pair *pair = run_find_pair(device, failure->workload, failure->kind);
	if (!pair)
		return;
	pair_unskip(pair);
	pair->failures = add_saturating(pair->failures, failures);
	pair->warnings = add_saturating(pair->warnings, warnings);
	pair->excused = add_saturating(pair->excused, failure->known_issue_line ? warnings : 0);
}

/* Of the classes that rounds raise, only conformance lets each of them run to its end. */
static void note_known_failure(struct run *run, const struct failure *record)
{
	const size_t device = run_device_index(run, record->device);
	struct pair *pair = device < run->device_count
				    ? run_find_pair(&run->devices[device], record->workload, record->kind)
				    : NULL;
	if (pair && record->known_issue_line && record->category < CLASS_CONFORMANCE)
		pair->has_known_failure = true;
}

static struct failure *append_record(struct run *run, const struct failure *failure)
{
	run->failures = heap_resize(run->failures, run->failure_count + 1, sizeof *run->failures);
	struct failure *record = &run->failures[run->failure_count++];
	*record = *failure;
	record->id = run->failure_count;
	record->seed = known(run->plan.seed.value);
	note_known_failure(run, record);
	struct failure_group *group = count_in_group(run, record, record->count);
	if (failure_is_graver(record, &run->failures[group->gravest]))
		group->gravest = run->failure_count - 1;
	return record;
}

/* NULL if the failure is due a record of its own. */
static struct failure *find_record_to_fold_into(const struct run *run, const struct failure *failure)
{
	struct failure *last = NULL;
	struct failure *of_its_cell = NULL;
	uint32_t repeats = 0;
	for (size_t i = 0; i < run->failure_count; i++) {
		struct failure *record = &run->failures[i];
		if (!failure_is_repeat(record, failure))
			continue;
		repeats++;
		last = record;
		if (failure_names_cell(failure) && record->block.value == failure->block.value &&
		    record->offset.value == failure->offset.value)
			of_its_cell = record;
	}
	/* A driver that breaks a rule does so in every round, and in the same way. */
	if (repeats < (failure->category == CLASS_CONFORMANCE ? 1 : RECORDS_PER_CHECK))
		return NULL;
	if (of_its_cell)
		return of_its_cell;
	return failure_names_cell(failure) && repeats < CELLS_PER_CHECK ? NULL : last;
}

const struct failure *run_add_failure(struct run *run, const struct failure *failure)
{
	const size_t device = run_device_index(run, failure->device);
	if (device < run->device_count)
		count_in_device(&run->devices[device], failure);

	struct failure *record = find_record_to_fold_into(run, failure);
	if (!record)
		return append_record(run, failure);
	record->count = add_saturating(record->count, failure->count);
	count_in_group(run, record, failure->count);
	return record;
}

void run_restore_failure(struct run *run, const struct failure *record)
{
	append_record(run, record);
}
