#include "supervisor/recovery.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/json_util.h"
#include "base/log.h"
#include "base/text.h"
#include "model/checkpoint.h"
#include "model/verdict.h"

struct boot_id recovery_boot_id(void)
{
	struct boot_id id = { "" };
	struct error error;
	char *text = NULL;
	if (file_read_text("/proc/sys/kernel/random/boot_id", KIB, &text, &error) == 0)
		TEXT_COPY(id.text, text_trim(text));
	free(text);
	return id;
}

static int close_abandoned(struct store *store, json_t *run, size_t record_count, const char *why, struct error *error)
{
	struct failure record = failure_make("daemon.alive", "the run was cut off, and cannot be resumed: %s", why);
	record.id = record_count + 1;
	record.time = time(NULL);
	log_warning("run %" PRIu64 ": %s", member_count(run, "id"), record.message);

	json_object_del(run, "failures");
	verdict_close_abandoned(run, clock_format(record.time).text, record.message);
	json_auto_t *failures = json_pack("[o]", failure_to_json(&record));
	return store_save(store, &(struct store_change){ .run = run, .failures = failures }, error);
}

static int rebuild(const json_t *document, const json_t *checkpoint, const json_t *records, struct run **result,
		   struct error *error)
{
	struct run *run = NULL;
	if (!checkpoint)
		return error_set(error, -EINVAL, "an older svmsoak began it");
	if (checkpoint_restore(document, checkpoint, &run, error) < 0)
		return -EINVAL;
	for (size_t i = 0; i < json_array_size(records); i++) {
		struct failure record;
		if (failure_restore(&record, json_array_get(records, i)) < 0 || record.id != i + 1) {
			run_free(run);
			return error_set(error, -EINVAL, "its record %zu cannot be read", i + 1);
		}
		run_restore_failure(run, &record);
	}
	*result = run;
	return 0;
}

static int load_or_close(struct store *store, uint64_t id, struct run **run, struct error *error)
{
	json_auto_t *document = NULL;
	json_auto_t *checkpoint = NULL;
	json_auto_t *records = json_array();
	if (store_load_run(store, id, &document, error) < 0 ||
	    store_load_checkpoint(store, id, &checkpoint, error) < 0 ||
	    store_load_failures(store, id, records, error) < 0)
		return -EIO;
	struct error cause;
	if (rebuild(document, checkpoint, records, run, &cause) == 0)
		return 0;
	const uint64_t last_record = member_count(json_array_get(records, json_array_size(records) - 1), "id");
	return close_abandoned(store, document, last_record, cause.message, error);
}

static bool was_under_load(const struct run *run, const struct run_device *device)
{
	return !device->finished && !(run->paused && device->phase == PHASE_PAUSED);
}

/* Nobody can tell which card took the machine down, so none that was at work passes. Returns whether any was. */
static bool blame_devices(struct recorder *recorder)
{
	struct run *run = recorder->run;
	bool any = run->device_count == 0;
	if (any)
		recorder_incomplete(recorder, NULL, "the machine crashed while the devices were being listed");
	for (size_t i = 0; i < run->device_count; i++)
		if (was_under_load(run, &run->devices[i])) {
			recorder_incomplete(recorder, &run->devices[i], "the machine crashed while it was under load");
			any = true;
		}
	return any;
}

static struct failure account_for_crash(struct recorder *recorder)
{
	struct run *run = recorder->run;
	if (!blame_devices(recorder))
		return failure_make("machine.alive", "the machine went down while the run was paused");

	struct failure record = failure_make(
		"machine.alive", "the machine crashed or lost power: crash %" PRIu64 " of the %d that fail a run",
		++run->machine_crashes, MAX_MACHINE_CRASHES);
	if (run->machine_crashes >= MAX_MACHINE_CRASHES) {
		TEXT_FORMAT(record.message, "the machine crashed %" PRIu64 " times in this run", run->machine_crashes);
		record.severity = SEVERITY_FAILURE;
		run->stopping = true;
	}
	return record;
}

static struct failure account_for_interruption(struct recorder *recorder, const char *boot_id)
{
	if (recorder->run->suspended)
		return failure_make("daemon.stopped", "the daemon was stopped and started again");
	/* Without a boot id, the worse case is assumed. */
	if (*boot_id && strcmp(boot_id, recorder->run->boot_id) == 0)
		return failure_make("daemon.alive", "the run was cut off: the daemon was killed");
	return account_for_crash(recorder);
}

static void resume(struct recorder *recorder, struct run *run)
{
	recorder_adopt(recorder, run);
	run->store_failed |= store_is_behind(recorder->store);
	if (store_is_behind(recorder->store))
		recorder_incomplete(recorder, NULL,
				    "results were not stored when the daemon last ran, and failures may be among them");

	const struct boot_id boot_id = recovery_boot_id();
	const struct failure record = account_for_interruption(recorder, boot_id.text);
	recorder_failure(recorder, NULL, &record);
	/* What the kernel said after a daemon was killed may tell of the load that it left behind. */
	const bool kernel_log_goes_on = !run->suspended && *boot_id.text && strcmp(boot_id.text, run->boot_id) == 0;
	TEXT_COPY(run->boot_id, boot_id.text);
	run->suspended = false;
	for (struct run_device *device = run->devices; device < run->devices + run->device_count; device++) {
		if (device->finished)
			continue;
		if (device->is_stalled)
			recorder_incomplete(recorder, device,
					    "its worker was stuck, and may have hung, when the run was cut off");
		device->is_stalled = false;
		device->phase = PHASE_PREPARING;
		device->reading = (struct reading){ 0 };
		device->kernel_log_from_usec = kernel_log_goes_on ? device->kernel_log_from_usec : 0;
	}

	/* If the crash cannot be stored, the machine could crash and resume for ever. */
	if (recorder_save(recorder) < 0)
		run->stopping = true;
}

int recovery_resume(struct recorder *recorder, struct error *error)
{
	struct run *run = NULL;
	while (!run) {
		uint64_t id = 0;
		int r = store_find(recorder->store, NEWEST_UNENDED_RUN, &id, error);
		if (r == 0 && id != 0)
			r = load_or_close(recorder->store, id, &run, error);
		if (r < 0 || id == 0)
			return r;
	}
	resume(recorder, run);
	return 0;
}

static void compare_device(struct recorder *recorder, struct run_device *device, const struct device *listed)
{
	if (strcmp(listed->name, device->device.name) != 0) {
		recorder_incomplete(recorder, device, "after the restart, %s is in its place", listed->name);
		device->finished = true;
	} else if (strcmp(listed->driver, device->device.driver) != 0) {
		char note[SENTENCE_SIZE];
		TEXT_FORMAT(note, "after a restart, the driver was %s", listed->driver);
		recorder_note(device, note);
	}
}

static const json_t *find_listed(const json_t *inventory, const char *key, const char *value)
{
	FOR_EACH(listed, json_object_get(inventory, "devices"))
		if (member_is(listed, key, value))
			return listed;
	return NULL;
}

bool recovery_misses_a_device(const struct run *run, const json_t *inventory)
{
	for (size_t i = 0; i < run->device_count; i++)
		if (!run->devices[i].finished && !find_listed(inventory, "id", run->devices[i].device.id))
			return true;
	return false;
}

/* A device that its driver no longer lists among others is left to its worker, which reports it lost. */
void recovery_compare_devices(struct recorder *recorder, const json_t *inventory)
{
	for (size_t i = 0; i < recorder->run->device_count; i++) {
		struct run_device *device = &recorder->run->devices[i];
		const json_t *found = find_listed(inventory, "id", device->device.id);
		if (device->finished)
			continue;
		if (found) {
			struct device listed;
			device_from_json(&listed, found);
			compare_device(recorder, device, &listed);
		} else if (!find_listed(inventory, "platform", device->device.platform)) {
			recorder_incomplete(
				recorder, device,
				"after the restart, %s lists no device: the card is gone, or its driver is not "
				"up; see 'svmsoak devices'",
				device->device.platform);
			device->finished = true;
		}
	}
}
