#include "supervisor/health_monitor.h"

#include "base/log.h"
#include "base/text.h"
#include "health/kernel_message.h"

#define MAX_READING_AGE (5 * SECOND)

static void record(const struct health_monitor *monitor, const struct failure *failures, size_t count)
{
	for (size_t i = 0; i < count; i++)
		recorder_failure(monitor->recorder, monitor->device, &failures[i]);
}

static void take_identity(struct health_monitor *monitor, const struct identity_message *found)
{
	struct run_device *device = monitor->device;
	if (*found->serial && *device->identity.serial && strcmp(found->serial, device->identity.serial) != 0) {
		recorder_incomplete(monitor->recorder, device, "the card with the serial number %s is now in its place",
				    found->serial);
		monitor->is_another_card = true;
		return;
	}
	if (*found->serial)
		TEXT_COPY(device->identity.serial, found->serial);
	if (*found->vbios)
		TEXT_COPY(device->identity.vbios, found->vbios);
	if (!found->has_kernel_log && !device_is_cpu(&device->device))
		recorder_note(device, *device->device.pci
					      ? "the kernel's messages are not watched: the journal cannot be read"
					      : "the kernel's messages are not watched: the PCI address is not known");
}

static void note_missing_sensors(const struct health_monitor *monitor, const struct reading *reading)
{
	struct run_device *device = monitor->device;
	const bool has_set_limit = monitor->thermal.max_celsius > 0;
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

static void take_baseline(const struct health_monitor *monitor, const struct reading *reading)
{
	monitor->device->first_reading = *reading;
	char past[SENTENCE_SIZE];
	if (!monitor->has_seen_load && error_counts_describe_past(reading, past))
		recorder_note(monitor->device, past);
}

/* What a card counts during a gap shows after it, so a count is missed only at the end. */
static void note_lost_sensors(const struct health_monitor *monitor, const struct reading *reading)
{
	struct run_device *device = monitor->device;
	const struct reading *first = &device->first_reading;
	if (first->of[SENSOR_CORE_CELSIUS].known && !reading->of[SENSOR_CORE_CELSIUS].known)
		recorder_note(device, "its core's temperature could not be read for part of the run");
	if (monitor->feed.is_closing && first->of[SENSOR_ECC_UNCORRECTED].known &&
	    !reading->of[SENSOR_ECC_UNCORRECTED].known)
		recorder_note(device, "its count of uncorrected ECC errors could not be read at the end");
}

static void apply_thermal_limit(struct health_monitor *monitor, const struct reading *reading)
{
	if (monitor->feed.is_closing)
		return;
	const struct device_title title = device_title(&monitor->device->device);
	switch (thermal_limit_take(&monitor->thermal, reading, clock_usec())) {
	case THERMAL_PAUSE:
		log_warning("%s: %s", title.text, monitor->thermal.reason);
		recorder_note(monitor->device, "it grew too hot, and its load was paused to let it cool");
		break;
	case THERMAL_RESUME:
		log_info("%s: the pause to cool is over", title.text);
		break;
	case THERMAL_GIVE_UP:
		recorder_incomplete(monitor->recorder, monitor->device, "%s", monitor->thermal.reason);
		break;
	case THERMAL_NO_CHANGE:
		break;
	}
}

static int on_silence(sd_event_source *source, uint64_t now, void *userdata)
{
	struct health_monitor *monitor = userdata;
	monitor->device->reading = (struct reading){ 0 };
	monitor->is_ready = true;
	slowdown_detector_take_reading(monitor->rates, &monitor->device->reading, clock_usec());
	apply_thermal_limit(monitor, &monitor->device->reading);
	loop_after(monitor->recorder->loop, &monitor->silence, MAX_READING_AGE, on_silence, monitor);
	monitor->changed(monitor->owner);
	return 0;
}

static void look_for_leaks(struct health_monitor *monitor, const struct reading *reading)
{
	const enum phase phase = monitor->device->phase;
	if (phase == PHASE_RELEASING)
		return;
	const bool resident_is_growing = phase == PHASE_PREPARING || phase == PHASE_ALLOCATING;
	struct failure failures[LEAK_RESOURCES];
	record(monitor, failures,
	       leak_detector_take(&monitor->leaks, reading, monitor->worker_tested_usec, resident_is_growing,
				  failures));
}

static void take_reading(struct health_monitor *monitor, const struct reading_message *message)
{
	struct run_device *device = monitor->device;
	const struct reading reading = message->reading;
	device->reading = reading;
	device->reading.of[SENSOR_WORKER_RUNNING_USEC] = (struct maybe){ 0 };
	device->reading.of[SENSOR_WORKER_QUEUED_USEC] = (struct maybe){ 0 };
	if (!reading_tells_of_card(&device->first_reading)) {
		note_missing_sensors(monitor, &reading);
		if (reading_tells_of_card(&reading))
			take_baseline(monitor, &device->reading);
	}

	note_lost_sensors(monitor, &reading);
	if (monitor->has_seen_load && error_tracker_would_excuse(&monitor->errors, &reading))
		recorder_incomplete(
			monitor->recorder, device,
			"the card has counted uncorrected errors, and its sensors answered too late to tell "
			"whether in this run");

	struct failure failures[MAX_COUNTER_FAILURES];
	record(monitor, failures, error_tracker_take(&monitor->errors, &reading, failures));
	device->error_counts = monitor->errors.latest;
	apply_thermal_limit(monitor, &reading);
	if (monitor->feed.worker && message->pid == (uint64_t)monitor->feed.worker)
		look_for_leaks(monitor, &reading);
	slowdown_detector_take_reading(monitor->rates, &reading, clock_usec());

	monitor->is_ready = true;
	loop_after(monitor->recorder->loop, &monitor->silence, MAX_READING_AGE, on_silence, monitor);
}

static void on_message(void *owner, const struct message *message)
{
	struct health_monitor *monitor = owner;
	struct failure failure;
	if (monitor->is_another_card)
		return;
	if (message->type == MESSAGE_IDENTITY)
		take_identity(monitor, &message->identity);
	else if (message->type == MESSAGE_READING)
		take_reading(monitor, &message->reading);
	else if (message->type == MESSAGE_KERNEL_LINE &&
		 kernel_message_judge(message->kernel_line.text, monitor->device->device.pci, &failure))
		record(monitor, &failure, 1);
	else
		return; /* most of the kernel's lines change nothing, and they may come in floods */
	monitor->changed(monitor->owner);
}

static void on_child_gone(void *owner)
{
	struct health_monitor *monitor = owner;
	monitor->is_ready = true;
	monitor->changed(monitor->owner);
}

void health_monitor_start(struct health_monitor *monitor)
{
	monitor->feed = (struct sensor_feed){ .loop = monitor->recorder->loop,
					      .device = monitor->device,
					      .message = on_message,
					      .child_gone = on_child_gone,
					      .owner = monitor };
	monitor->thermal.max_celsius = monitor->recorder->run->plan.max_temperature;
	monitor->errors.latest = monitor->device->error_counts;
	monitor->rates = slowdown_detector_new();
	monitor->has_seen_load = monitor->device->tested_usec > 0;
	loop_after(monitor->recorder->loop, &monitor->silence, SENSORS_TIMEOUT, on_silence, monitor);
	sensor_feed_start(&monitor->feed);
}

void health_monitor_follow_worker(struct health_monitor *monitor, pid_t worker)
{
	monitor->has_seen_load |= worker != 0;
	monitor->leaks = (struct leak_detector){ 0 };
	monitor->worker_tested_usec = 0;
	sensor_feed_follow(&monitor->feed, worker);
}

bool health_monitor_take_progress(struct health_monitor *monitor, const struct progress_message *progress)
{
	const uint64_t tested_usec = monitor->device->tested_usec;
	monitor->worker_tested_usec = progress->tested_usec;
	for (size_t i = 0; i < progress->added_count; i++) {
		const struct pair_progress *added = &progress->added[i];
		const struct pair *pair = run_find_pair(monitor->device, added->workload, added->kind);
		if (pair)
			slowdown_detector_take_work(monitor->rates, pair->workload, pair->kind, added->own_work,
						    added->busy_usec, tested_usec);
	}
	bool has_recorded = false;
	for (struct failure failure; slowdown_detector_judge(monitor->rates, tested_usec, &failure);
	     has_recorded = true)
		record(monitor, &failure, 1);
	return has_recorded;
}

void health_monitor_close(struct health_monitor *monitor)
{
	sensor_feed_close(&monitor->feed);
}

void health_monitor_clear(struct health_monitor *monitor)
{
	monitor->silence = sd_event_source_disable_unref(monitor->silence);
	slowdown_detector_free(monitor->rates);
	monitor->rates = NULL;
}
