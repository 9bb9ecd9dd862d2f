#include "supervisor/recorder.h"

#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "model/json_util.h"
#include "model/verdict.h"

#define SAVE_INTERVAL (2 * SECOND)
#define FAILURE_MESSAGE_ID "6d1c0f3b8a5e4c47b2a9e07d5f3c9a18"

static int save(struct recorder *recorder, struct error *error)
{
	json_auto_t *run = run_to_json(recorder->run);
	json_auto_t *failures = json_array();
	const char *id = NULL;
	json_t *record = NULL;
	json_object_foreach(recorder->unsaved, id, record)
		json_array_append(failures, record);
	const int r = store_save(recorder->store, run, failures, error);
	if (r == 0)
		json_object_clear(recorder->unsaved);
	return r;
}

/* A save that fails is made good by the next, also after the run has ended. */
static int on_save_timer(sd_event_source *source, uint64_t now, void *userdata)
{
	struct recorder *recorder = userdata;
	struct error error;
	const bool saved = save(recorder, &error) == 0;
	if (!saved && !recorder->store_is_failing)
		log_error("%s", error.message);
	recorder->store_is_failing = !saved;
	if (!saved || !recorder->run->has_ended)
		loop_after(recorder->loop, &recorder->timer, SAVE_INTERVAL, on_save_timer, recorder);
	return 0;
}

static int on_failure_recorded(sd_event_source *source, void *recorder)
{
	return on_save_timer(source, 0, recorder);
}

int recorder_begin(struct recorder *recorder, struct run *run, struct error *error)
{
	recorder->run = run;
	recorder->unsaved = json_object();
	run->started = time(NULL);
	int r = store_find(recorder->store, NEWEST_RUN, &run->id, error);
	run->id++;
	if (r == 0)
		r = save(recorder, error);
	if (r < 0) {
		recorder_clear(recorder);
		return r;
	}
	loop_after(recorder->loop, &recorder->timer, SAVE_INTERVAL, on_save_timer, recorder);
	loop_require(sd_event_add_defer(recorder->loop, &recorder->at_once, on_failure_recorded, recorder));
	sd_event_source_set_priority(recorder->at_once, PRIORITY_STORE);
	return 0;
}

void recorder_end(struct recorder *recorder)
{
	recorder->run->has_ended = true;
	recorder->run->ended = time(NULL);
	struct error error;
	recorder->store_is_failing = save(recorder, &error) < 0;
	if (recorder->store_is_failing)
		recorder_shortfall(recorder, NULL, "the results were not stored when the run ended: %s", error.message);
}

void recorder_clear(struct recorder *recorder)
{
	run_free(recorder->run);
	recorder->run = NULL;
	recorder->timer = sd_event_source_disable_unref(recorder->timer);
	recorder->at_once = sd_event_source_disable_unref(recorder->at_once);
	json_decref(recorder->unsaved);
	recorder->unsaved = NULL;
}

static struct quantity decimal(struct maybe number)
{
	return number.known ? units_decimal(number.value) : (struct quantity){ "" };
}

static struct quantity hex(struct maybe number)
{
	return number.known ? units_hex(number.value) : (struct quantity){ "" };
}

static void log_failure(const struct run *run, const struct run_device *device, const struct failure *record)
{
	char message[2 * SENTENCE_SIZE];
	TEXT_FORMAT(message, "%s%s%s", device ? device_title(&device->device).text : "", device ? ": " : "",
		    failure_class_name(record->category));
	if (*record->workload)
		TEXT_APPEND(message, " in %s on %s memory, round %" PRIu64, record->workload, record->kind,
			    record->round.value);
	TEXT_APPEND(message, ": %s", record->message);

	const struct quantity numbers[] = { units_decimal(run->id), units_decimal(record->id), decimal(record->round),
					    hex(record->seed),      hex(record->offset),       hex(record->expected),
					    hex(record->actual) };
	const struct log_field fields[] = {
		{ "MESSAGE_ID", FAILURE_MESSAGE_ID },
		{ "SVMSOAK_DEVICE", record->device },
		{ "SVMSOAK_WORKLOAD", record->workload },
		{ "SVMSOAK_KIND", record->kind },
		{ "SVMSOAK_CLASS", failure_class_name(record->category) },
		{ "SVMSOAK_SEVERITY", failure_severity(record) },
		{ "SVMSOAK_CHECK", record->check },
		{ "SVMSOAK_RUN", numbers[0].text },
		{ "SVMSOAK_FAILURE", numbers[1].text },
		{ "SVMSOAK_ROUND", numbers[2].text },
		{ "SVMSOAK_SEED", numbers[3].text },
		{ "SVMSOAK_OFFSET", numbers[4].text },
		{ "SVMSOAK_EXPECTED", numbers[5].text },
		{ "SVMSOAK_ACTUAL", numbers[6].text },
	};
	log_with_fields(failure_is_warning(record) ? LOG_WARNING : LOG_ERR, message, fields, COUNT_OF(fields));
}

void recorder_failure(struct recorder *recorder, const struct run_device *device, const struct failure *failure)
{
	struct failure placed = *failure;
	placed.time = time(NULL);
	TEXT_COPY(placed.device, device ? device->device.id : "");

	const size_t records_before = recorder->run->failure_count;
	const struct failure *record = run_add_failure(recorder->run, &placed);
	json_object_set_new(recorder->unsaved, units_decimal(record->id).text, failure_to_json(record));
	if (recorder->run->failure_count == records_before)
		return;
	log_failure(recorder->run, device, record);
	loop_require(sd_event_source_set_enabled(recorder->at_once, SD_EVENT_ONESHOT));
}

void recorder_shortfall(struct recorder *recorder, struct run_device *device, const char *format, ...)
{
	char text[SENTENCE_SIZE];
	va_list arguments;
	va_start(arguments, format);
	text_vformat(text, sizeof text, format, arguments);
	va_end(arguments);
	if (sentences_add(device ? device->shortfalls : recorder->run->shortfalls, text))
		log_warning("%s%s%s", device ? device_title(&device->device).text : "", device ? ": " : "", text);
}

void recorder_note(struct run_device *device, const char *text)
{
	if (sentences_add(device->notes, text))
		log_info("%s: %s", device_title(&device->device).text, text);
}

static int close_abandoned_run(struct store *store, uint64_t id, struct error *error)
{
	struct failure record = failure_make(CLASS_INTERRUPTED, "daemon.alive",
					     "the run was cut off: the daemon was killed, or the machine went down");
	json_auto_t *run = NULL;
	if (store_load_run(store, id, &run, error) < 0 || store_count_failures(store, id, &record.id, error) < 0)
		return -EIO;
	record.id++;
	record.time = time(NULL);
	log_warning("run %" PRIu64 ": %s", id, record.message);

	json_object_del(run, "failures");
	verdict_close_abandoned(run, clock_format(record.time).text, record.message);
	json_auto_t *failures = json_pack("[o]", failure_to_json(&record));
	return store_save(store, run, failures, error);
}

int recorder_close_abandoned_runs(struct store *store, struct error *error)
{
	for (;;) {
		uint64_t id = 0;
		int r = store_find(store, NEWEST_UNENDED_RUN, &id, error);
		if (r == 0 && id != 0)
			r = close_abandoned_run(store, id, error);
		if (r < 0 || id == 0)
			return r;
	}
}
