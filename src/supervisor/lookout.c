#include "supervisor/lookout.h"

#include "base/log.h"
#include "base/text.h"
#include "model/json_util.h"
#include "model/kernel_message.h"

#define READING_LIFE (5 * SECOND)

static void record(const struct lookout *lookout, const struct symptom *symptoms, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct failure failure = symptom_to_failure(&symptoms[i]);
		recorder_failure(lookout->recorder, lookout->device, &failure);
	}
}

static void take_identity(struct lookout *lookout, const json_t *message)
{
	struct run_device *device = lookout->device;
	const struct identity found = identity_read(message);
	if (*found.serial && *device->identity.serial && strcmp(found.serial, device->identity.serial) != 0) {
		recorder_shortfall(lookout->recorder, device, "the card with the serial number %s is now in its place",
				   found.serial);
		lookout->is_another_card = true;
		return;
	}
	if (*found.serial)
		TEXT_COPY(device->identity.serial, found.serial);
	if (*found.vbios)
		TEXT_COPY(device->identity.vbios, found.vbios);
	if (!member_flag(message, "kernel_log") && !device_is_cpu(&device->device))
		recorder_note(device, *device->device.pci
					      ? "the kernel's messages are not watched: the journal cannot be read"
					      : "the kernel's messages are not watched: the PCI address is not known");
}

static void note_missing_sensors(const struct lookout *lookout, const struct reading *reading)
{
	struct run_device *device = lookout->device;
	const bool has_set_limit = lookout->governor.max_celsius > 0;
	if (!reading_tells_of_card(reading) && !device_is_cpu(&device->device))
		recorder_note(device, "no sensors were found in NVML or sysfs, so its temperature and its error counts "
				      "are not watched");
	else if (!reading->of[SENSOR_CORE_CELSIUS].known && (has_set_limit || !device_is_cpu(&device->device)))
		recorder_note(device, "its core's temperature is not known, so that is held to no limit");
	else if (reading->of[SENSOR_CORE_CELSIUS].known && !reading->of[SENSOR_CORE_LIMIT_CELSIUS].known &&
		 !has_set_limit)
		recorder_note(device,
			      "its core's own temperature limit is not known; set max_temperature to give it one");
}

static void take_baseline(const struct lookout *lookout, const struct reading *reading)
{
	lookout->device->first_reading = *reading;
	char past[SENTENCE_SIZE];
	if (!lookout->has_seen_load && hardware_describe_past(reading, past))
		recorder_note(lookout->device, past);
}

/* What a card counts during a gap shows after it, so a count is missed only at the end. */
static void note_lost_sensors(const struct lookout *lookout, const struct reading *reading)
{
	struct run_device *device = lookout->device;
	const struct reading *first = &device->first_reading;
	if (first->of[SENSOR_CORE_CELSIUS].known && !reading->of[SENSOR_CORE_CELSIUS].known)
		recorder_note(device, "its core's temperature could not be read for part of the run");
	if (lookout->feed.is_closing && first->of[SENSOR_ECC_UNCORRECTED].known &&
	    !reading->of[SENSOR_ECC_UNCORRECTED].known)
		recorder_note(device, "its count of uncorrected ECC errors could not be read at the end");
}

static void govern(struct lookout *lookout, const struct reading *reading)
{
	if (lookout->feed.is_closing)
		return;
	const struct device_title title = device_title(&lookout->device->device);
	switch (governor_take(&lookout->governor, reading, clock_usec())) {
	case GOVERNOR_PAUSE:
		log_warning("%s: %s", title.text, lookout->governor.reason);
		recorder_note(lookout->device, "it grew too hot, and its load was paused to let it cool");
		break;
	case GOVERNOR_RESUME:
		log_info("%s: the pause to cool is over", title.text);
		break;
	case GOVERNOR_GIVE_UP:
		recorder_shortfall(lookout->recorder, lookout->device, "%s", lookout->governor.reason);
		break;
	case GOVERNOR_CARRY_ON:
		break;
	}
}

static int on_silence(sd_event_source *source, uint64_t now, void *userdata)
{
	struct lookout *lookout = userdata;
	lookout->device->reading = (struct reading){ 0 };
	lookout->is_ready = true;
	slowdown_watch_take_reading(lookout->rates, &lookout->device->reading, clock_usec());
	govern(lookout, &lookout->device->reading);
	loop_after(lookout->recorder->loop, &lookout->silence, READING_LIFE, on_silence, lookout);
	lookout->changed(lookout->owner);
	return 0;
}

static void look_for_leaks(struct lookout *lookout, const struct reading *reading)
{
	const char *phase = lookout->device->phase;
	if (strcmp(phase, "releasing") == 0)
		return;
	const bool field_is_growing = strcmp(phase, "preparing") == 0 || strcmp(phase, "allocating") == 0;
	struct symptom symptoms[LEAK_RESOURCES];
	record(lookout, symptoms,
	       leak_watch_take(&lookout->leaks, reading, lookout->worker_tested_usec, field_is_growing, symptoms));
}

static void take_reading(struct lookout *lookout, const json_t *message)
{
	struct run_device *device = lookout->device;
	const struct reading reading = reading_from_json(json_object_get(message, "reading"));
	device->reading = reading;
	device->reading.of[SENSOR_WORKER_RUNNING_USEC] = (struct maybe){ 0 };
	device->reading.of[SENSOR_WORKER_QUEUED_USEC] = (struct maybe){ 0 };
	if (!reading_tells_of_card(&device->first_reading)) {
		note_missing_sensors(lookout, &reading);
		if (reading_tells_of_card(&reading))
			take_baseline(lookout, &device->reading);
	}

	note_lost_sensors(lookout, &reading);
	if (lookout->has_seen_load && hardware_baseline_hides_failure(&device->hardware, &reading))
		recorder_shortfall(lookout->recorder, device,
				   "the card has counted uncorrected errors, and its sensors answered too late to tell "
				   "whether in this run");

	struct symptom symptoms[MOST_HARDWARE_SYMPTOMS];
	record(lookout, symptoms, hardware_watch_take(&device->hardware, &reading, symptoms));
	govern(lookout, &reading);
	if (lookout->feed.worker && member_count(message, "pid") == (uint64_t)lookout->feed.worker)
		look_for_leaks(lookout, &reading);
	slowdown_watch_take_reading(lookout->rates, &reading, clock_usec());

	lookout->is_ready = true;
	loop_after(lookout->recorder->loop, &lookout->silence, READING_LIFE, on_silence, lookout);
}

static void on_message(void *owner, const json_t *message)
{
	struct lookout *lookout = owner;
	struct symptom symptom;
	if (lookout->is_another_card)
		return;
	if (member_is(message, "type", "identity"))
		take_identity(lookout, message);
	else if (member_is(message, "type", "reading"))
		take_reading(lookout, message);
	else if (kernel_message_judge(member_text(message, "text"), lookout->device->device.pci, &symptom))
		record(lookout, &symptom, 1);
	lookout->changed(lookout->owner);
}

static void on_child_gone(void *owner)
{
	struct lookout *lookout = owner;
	lookout->is_ready = true;
	lookout->changed(lookout->owner);
}

void lookout_start(struct lookout *lookout)
{
	lookout->feed = (struct sensor_feed){ .loop = lookout->recorder->loop,
					      .device = lookout->device,
					      .message = on_message,
					      .child_gone = on_child_gone,
					      .owner = lookout };
	lookout->governor.max_celsius = lookout->recorder->run->plan.max_temperature;
	lookout->rates = slowdown_watch_new();
	lookout->has_seen_load = lookout->device->tested_usec > 0;
	loop_after(lookout->recorder->loop, &lookout->silence, SENSORS_PATIENCE, on_silence, lookout);
	sensor_feed_start(&lookout->feed);
}

void lookout_follow_worker(struct lookout *lookout, pid_t worker)
{
	lookout->has_seen_load |= worker != 0;
	lookout->leaks = (struct leak_watch){ 0 };
	lookout->worker_tested_usec = 0;
	sensor_feed_follow(&lookout->feed, worker);
}

bool lookout_take_progress(struct lookout *lookout, const json_t *progress)
{
	const uint64_t tested_usec = lookout->device->tested_usec;
	lookout->worker_tested_usec = member_count(progress, "tested_usec");
	const json_t *added = json_object_get(progress, "added");
	for (size_t i = 0; i < json_array_size(added); i++) {
		const json_t *entry = json_array_get(added, i);
		const struct pair *pair =
			run_find_pair(lookout->device, member_text(entry, "name"), member_text(entry, "kind"));
		if (pair)
			slowdown_watch_take_work(lookout->rates, pair->workload, pair->kind,
						 member_count(entry, "own_work"), member_count(entry, "busy_usec"),
						 tested_usec);
	}
	bool has_recorded = false;
	for (struct symptom symptom; slowdown_watch_judge(lookout->rates, tested_usec, &symptom); has_recorded = true)
		record(lookout, &symptom, 1);
	return has_recorded;
}

void lookout_close(struct lookout *lookout)
{
	sensor_feed_close(&lookout->feed);
}

void lookout_clear(struct lookout *lookout)
{
	lookout->silence = sd_event_source_disable_unref(lookout->silence);
	slowdown_watch_free(lookout->rates);
	lookout->rates = NULL;
}
