#include "supervisor/recorder.h"

#include "base/clock.h"
#include "base/json_util.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "model/checkpoint.h"
#include "model/known_issues.h"
#include "model/sample.h"
#include "supervisor/record_log.h"

#define SAVE_INTERVAL (2 * SECOND)
#define EARLY_SAVE_INTERVAL SECOND

enum {
	EARLY_SAMPLES = 60, /* come sooner, so that a short run has enough for a plot */
	MAX_SENTENCES = 64  /* notes, or incomplete reasons, of a device: a run of weeks must not grow for ever */
};

static int write_run(struct recorder *recorder, const json_t *samples, struct error *error)
{
	const struct run *run = recorder->run;
	json_auto_t *document = run_to_json(run);
	json_auto_t *checkpoint = run->has_ended ? NULL : checkpoint_make(run);
	json_auto_t *failures = json_array();
	const char *key = NULL;
	const json_t *id = NULL;
	json_object_foreach(recorder->unsaved, key, id)
		json_array_append_new(failures, failure_to_json(&run->failures[json_integer_value(id) - 1]));

	const struct store_change change = { document, checkpoint, failures, samples,
					     subtract_or_zero(run->sample_ticks, 1) };
	const int r = store_save(recorder->store, &change, error);
	if (r == 0)
		json_object_clear(recorder->unsaved);
	recorder->revision++;
	return r;
}

/* A failed save rules out a pass. The timer tries again, even after the run has ended. */
static int save(struct recorder *recorder, const json_t *samples)
{
	struct error error = { "" };
	const int r = write_run(recorder, samples, &error);
	recorder->run->store_failed |= r < 0;
	if (r < 0 && !recorder_is_failing(recorder))
		recorder_incomplete(recorder, NULL, "results were not stored when they should have been: %s",
				    error.message);
	if (r == 0 && recorder_is_failing(recorder))
		log_info("results are being stored again");
	recorder->store_error = error;
	return r;
}

int recorder_save(struct recorder *recorder)
{
	return save(recorder, NULL);
}

void recorder_flush(struct recorder *recorder)
{
	if (json_object_size(recorder->unsaved) > 0 && !recorder_is_failing(recorder))
		recorder_save(recorder);
}

static uint64_t save_interval(const struct run *run)
{
	return run->sample_ticks < EARLY_SAMPLES ? EARLY_SAVE_INTERVAL : SAVE_INTERVAL;
}

static int on_save_timer(sd_event_source *source, uint64_t now, void *userdata)
{
	struct recorder *recorder = userdata;
	if (recorder->run->has_ended && !recorder_is_failing(recorder))
		return 0;
	json_auto_t *samples = samples_take(recorder->run, time(NULL));
	save(recorder, samples);
	loop_after(recorder->loop, &recorder->timer, save_interval(recorder->run), on_save_timer, recorder);
	return 0;
}

static int on_urgent_save(sd_event_source *source, void *recorder)
{
	if (!recorder_is_failing(recorder))
		recorder_save(recorder);
	return 0;
}

void recorder_adopt(struct recorder *recorder, struct run *run)
{
	recorder->run = run;
	recorder->unsaved = json_object();
	samples_restart(run);
	loop_after(recorder->loop, &recorder->timer, save_interval(recorder->run), on_save_timer, recorder);
	loop_require(sd_event_add_defer(recorder->loop, &recorder->urgent_save, on_urgent_save, recorder));
	sd_event_source_set_enabled(recorder->urgent_save, SD_EVENT_OFF);
	sd_event_source_set_priority(recorder->urgent_save, PRIORITY_STORE);
}

int recorder_begin(struct recorder *recorder, struct run *run, struct error *error)
{
	recorder_adopt(recorder, run);
	run->started = time(NULL);
	int r = store_find(recorder->store, NEWEST_RUN, &run->id, error);
	run->id++;
	if (r == 0)
		r = write_run(recorder, NULL, error);
	recorder->store_error = r < 0 ? *error : (struct error){ "" };
	if (r < 0)
		recorder_clear(recorder);
	return r;
}

void recorder_end(struct recorder *recorder)
{
	struct run *run = recorder->run;
	run->has_ended = true;
	run->ended = time(NULL);
	for (size_t i = 0; i < run->device_count; i++) {
		run->devices[i].finished = true;
		run->devices[i].phase = PHASE_ENDED;
	}
	json_auto_t *samples = samples_take(run, run->ended);
	save(recorder, samples);
}

void recorder_clear(struct recorder *recorder)
{
	run_free(recorder->run);
	recorder->run = NULL;
	recorder->revision++;
	recorder->timer = sd_event_source_disable_unref(recorder->timer);
	recorder->urgent_save = sd_event_source_disable_unref(recorder->urgent_save);
	json_decref(recorder->unsaved);
	recorder->unsaved = NULL;
}

/* What decides the verdict does not wait for the timer. */
static void save_soon(struct recorder *recorder)
{
	loop_require(sd_event_source_set_enabled(recorder->urgent_save, SD_EVENT_ONESHOT));
}

bool recorder_failure(struct recorder *recorder, const struct run_device *device, const struct failure *failure)
{
	struct failure placed = *failure;
	placed.time = time(NULL);
	TEXT_COPY(placed.device, device ? device->device.id : "");
	if (device)
		placed.sensors = device->reading;
	known_issues_excuse(&recorder->run->plan, device, &placed);

	const size_t records_before = recorder->run->failure_count;
	const struct failure *record = run_add_failure(recorder->run, &placed);
	json_object_set_new(recorder->unsaved, units_decimal(record->id).text, json_integer((json_int_t)record->id));
	if (recorder->run->failure_count > records_before) {
		record_log_write(recorder->run, device, record);
		save_soon(recorder);
	}
	return placed.known_issue_line != 0;
}

static bool add_sentence(json_t *sentences, const char *text)
{
	return json_array_size(sentences) < MAX_SENTENCES && sentences_add(sentences, text);
}

void recorder_incomplete_action(struct recorder *recorder, struct run_device *device, enum action action,
				const char *format, ...)
{
	char text[SENTENCE_SIZE];
	va_list arguments;
	va_start(arguments, format);
	text_vformat(text, sizeof text, format, arguments);
	va_end(arguments);
	enum action *most_drastic = device ? &device->incomplete_action : &recorder->run->incomplete_action;
	*most_drastic = larger(*most_drastic, action);
	if (!add_sentence(device ? device->incomplete_reasons : recorder->run->incomplete_reasons, text))
		return;
	log_warning("%s%s%s", device ? device_title(&device->device).text : "", device ? ": " : "", text);
	save_soon(recorder);
}

void recorder_note(struct run_device *device, const char *text)
{
	char note[SENTENCE_SIZE];
	TEXT_COPY(note, text);
	if (add_sentence(device->notes, note) && !log_is_brief())
		log_info("%s: %s", device_title(&device->device).text, note);
}
