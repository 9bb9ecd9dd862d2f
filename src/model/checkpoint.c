#include "model/checkpoint.h"

#include <errno.h>

#include "base/clock.h"
#include "base/json_util.h"
#include "base/text.h"
#include "config/options.h"

static json_t *device_checkpoint(const struct run_device *device)
{
	json_t *workers_killed = json_array();
	for (size_t i = 0; i < device->pair_count; i++)
		json_array_append_new(workers_killed, json_integer(device->pairs[i].workers_killed));
	json_t *object = json_pack("{sb sb sO so}", "finished", device->finished, "all_verified", device->all_verified,
				   "shortfalls", device->incomplete_reasons, "workers_killed", workers_killed);
	json_object_set_new(object, "is_stalled", json_boolean(device->is_stalled));
	json_object_set_new(object, "ended_by_known_issue", json_boolean(device->ended_by_known_issue));
	member_set_count(object, "next_round", device->next_round);
	member_set_count(object, "tested_usec", device->tested_usec);
	member_set_count(object, "kernel_log_from_usec", device->kernel_log_from_usec);
	reading_write(&device->error_counts, object, "error_counts");
	return object;
}

json_t *checkpoint_make(const struct run *run)
{
	json_t *devices = json_array();
	for (size_t i = 0; i < run->device_count; i++)
		json_array_append_new(devices, device_checkpoint(&run->devices[i]));
	json_t *object = json_pack("{ss sb sb sO so}", "boot_id", run->boot_id, "stopping", run->stopping, "suspended",
				   run->suspended, "shortfalls", run->incomplete_reasons, "devices", devices);
	json_object_set_new(object, "store_failed", json_boolean(run->store_failed));
	member_set_count(object, "sample_ticks", run->sample_ticks);
	member_set_count(object, "samples_taken", run->samples_taken);
	return object;
}

static void restore_pair(struct run_device *device, const json_t *object, const json_t *workers_killed)
{
	if (member_is(object, "name", BACKGROUND_WORKLOAD))
		run_device_add_background(device);
	struct pair *pair = run_find_pair(device, member_text(object, "name"), member_text(object, "kind"));
	if (!pair)
		return;
	TEXT_COPY(pair->reason, member_text(object, "reason"));
	pair->skipped = member_is(object, "state", "skipped");
	pair->set_aside = member_is(object, "state", "set_aside");
	pair->workers_killed = (uint32_t)json_integer_value(workers_killed);
	pair->counters = counters_read(object);
	pair->failures = member_count(object, "failures");
	pair->warnings = member_count(object, "warnings");
	pair->excused = member_count(object, "excused");
	pair->known_issue_line = member_count(object, "known_issue_line");
}

static void restore_device(struct run *run, const json_t *object, const json_t *checkpoint)
{
	const json_t *pairs = json_object_get(object, "workloads");
	struct device identity;
	device_from_json(&identity, object);
	struct run_device *device = run_add_device(run, &identity, pairs);
	for (size_t i = 0; i < json_array_size(pairs); i++)
		restore_pair(device, json_array_get(pairs, i),
			     json_array_get(json_object_get(checkpoint, "workers_killed"), i));

	device->phase = phase_from_name(member_text(object, "phase"));
	device->threads = member_count(object, "threads");
	device->budget_bytes = member_count(object, "budget_bytes");
	device->covered_bytes = member_count(object, "covered_bytes");
	device->failures = member_count(object, "failures");
	device->tested_usec =
		checkpoint ? member_count(checkpoint, "tested_usec") : member_usec(object, "tested_seconds");
	json_array_extend(device->notes, json_object_get(object, "notes"));
	json_array_extend(device->unwatched, json_object_get(object, "unwatched"));
	device->measured = measures_from_json(json_object_get(object, "measured"));
	device->incomplete_action = action_read(object, "incomplete_action");
	device->identity = identity_read(object);
	device->first_reading = reading_from_json(json_object_get(object, "sensors_at_start"));
	device->peak = reading_from_json(json_object_get(object, "sensors_peak"));
	device->mean_watts = json_number_value(json_object_get(object, "mean_watts"));
	device->reading = reading_from_json(json_object_get(object, "sensors"));

	device->finished = member_flag(checkpoint, "finished");
	device->all_verified = member_flag(checkpoint, "all_verified");
	device->is_stalled = member_flag(checkpoint, "is_stalled");
	device->ended_by_known_issue = member_flag(checkpoint, "ended_by_known_issue");
	device->next_round = member_count(checkpoint, "next_round");
	device->kernel_log_from_usec = member_count(checkpoint, "kernel_log_from_usec");
	device->error_counts = reading_from_json(json_object_get(checkpoint, "error_counts"));
	json_array_extend(device->incomplete_reasons, json_object_get(checkpoint, "shortfalls"));
}

int checkpoint_restore(const json_t *document, const json_t *checkpoint, struct run **result, struct error *error)
{
	const json_t *devices = json_object_get(document, "devices");
	const json_t *device_checkpoints = json_object_get(checkpoint, "devices");
	if (checkpoint &&
	    (!json_is_array(device_checkpoints) || json_array_size(device_checkpoints) != json_array_size(devices)))
		return error_set(error, -EINVAL, "its checkpoint does not match it");

	struct settings settings;
	settings_init(&settings, false);
	settings.plan.background_load = BOOLEAN_FALSE; /* a plan of 0.2.0 does not name it, and had none */
	const int r = plan_from_json(&settings.plan, json_object_get(document, "plan"), error);
	if (r < 0)
		return r;

	settings.plan.limits = json_object_get(document, "limits");
	settings.plan.known_issues = json_object_get(json_object_get(document, "known_issues"), "lines");
	struct run *run = run_new(&settings.plan);
	run->id = member_count(document, "id");
	run->started = clock_parse(member_text(document, "started"));
	run->is_check = member_flag(document, "check");
	run->incomplete_action = action_read(document, "incomplete_action");
	run->paused = member_is(document, "state", "paused");
	run->machine_crashes = member_count(document, "machine_crashes");
	TEXT_COPY(run->host_name, member_text(json_object_get(document, "host"), "name"));
	TEXT_COPY(run->host_kernel, member_text(json_object_get(document, "host"), "kernel"));
	for (size_t i = 0; i < json_array_size(devices); i++)
		restore_device(run, json_array_get(devices, i), json_array_get(device_checkpoints, i));

	TEXT_COPY(run->boot_id, member_text(checkpoint, "boot_id"));
	run->stopping = member_flag(checkpoint, "stopping");
	run->suspended = member_flag(checkpoint, "suspended");
	run->store_failed = member_flag(checkpoint, "store_failed");
	run->sample_ticks = member_count(checkpoint, "sample_ticks");
	run->samples_taken = member_count(checkpoint, "samples_taken");
	json_array_extend(run->incomplete_reasons, json_object_get(checkpoint, "shortfalls"));
	*result = run;
	return 0;
}
