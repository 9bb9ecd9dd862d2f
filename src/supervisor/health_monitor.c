#include "supervisor/health_monitor.h"

#include "base/json_util.h"
#include "base/log.h"
#include "base/text.h"
#include "health/card_state.h"
#include "health/unwatched.h"

#define MAX_READING_AGE (5 * SECOND)
#define KERNEL_LOG "the kernel's log"

enum {
	MAX_READINGS_WITHOUT_TEMPERATURE = 10
};

/* Every card's reader sees the host's errors. They are recorded once, for the run, and against no card. */
static void record_for_host(const struct health_monitor *monitor, const struct failure *failure)
{
	const struct run_device *first = monitor->recorder->run->devices;
	while (first < monitor->device && (first->finished || device_is_cpu(&first->device)))
		first++;
	if (first == monitor->device)
		recorder_failure(monitor->recorder, NULL, failure);
	if (strcmp(failure->check, "host.memory_uncorrected") == 0)
		recorder_incomplete_action(
			monitor->recorder, monitor->device, ACTION_FIX_HOST,
			"the host's own memory had an uncorrected error, so no result can be trusted");
}

static void record(const struct health_monitor *monitor, const struct failure *failures, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (check_is_of_host(failures[i].check))
			record_for_host(monitor, &failures[i]);
		else
			recorder_failure(monitor->recorder, monitor->device, &failures[i]);
}

/* For a state that lasts. The run's records say what is known already, since they outlive a restart of the daemon. */
static void record_once(const struct health_monitor *monitor, const struct failure *failures, size_t count)
{
	const struct run *run = monitor->recorder->run;
	for (size_t i = 0; i < count; i++) {
		bool is_known = false;
		for (const struct failure *old = run->failures; old < run->failures + run->failure_count; old++)
			is_known |= strcmp(old->check, failures[i].check) == 0 &&
				    strcmp(old->device, monitor->device->device.id) == 0;
		if (!is_known)
			record(monitor, &failures[i], 1);
	}
}

/* A CPU has no sensors to lose, and a card that is gone has a record of its own. */
static void report_lost_sensors(const struct health_monitor *monitor, const char *sentence)
{
	const struct failure failure = failure_make("sensors.lost", "%s", sentence);
	if (!device_is_cpu(&monitor->device->device) && !monitor->errors.latest.of[SENSOR_LOST].value)
		record(monitor, &failure, 1);
	else
		recorder_note(monitor->device, sentence);
}

static void take_identity(struct health_monitor *monitor, const struct identity_message *found)
{
	struct run_device *device = monitor->device;
	const char *serial = member_text(found->identity, "serial");
	if (*serial && *device->identity.serial && strcmp(serial, device->identity.serial) != 0) {
		recorder_incomplete(monitor->recorder, device, "the card with the serial number %s is now in its place",
				    serial);
		monitor->is_another_card = true;
		return;
	}
	identity_update(&device->identity, found->identity);
	monitor->rating.has_nvml = found->has_nvml;
	if (!found->has_kernel_log && !device_is_cpu(&device->device))
		unwatched_set(device, KERNEL_LOG,
			      *device->device.pci
				      ? "the journal cannot be read; run as root, or in the group systemd-journal"
				      : "the driver does not tell the card's PCI address; a newer one may");
}

static void take_baseline(const struct health_monitor *monitor, const struct reading *reading)
{
	struct run_device *device = monitor->device;
	unwatched_list_sensors(device, reading, monitor->rating.has_nvml, monitor->thermal.max_celsius);
	if (!reading_tells_of_card(reading))
		return;
	device->first_reading = *reading;
	char past[SENTENCE_SIZE];
	if (!monitor->has_seen_load && error_counts_describe_past(reading, past))
		recorder_note(device, past);
}

/* What a card counts during a gap shows after it, so a count is missed only at the end. */
static void look_for_lost_sensors(struct health_monitor *monitor, const struct reading_message *message)
{
	const struct maybe *of = message->reading.of;
	const bool lacks_temperature =
		monitor->device->first_reading.of[SENSOR_CORE_CELSIUS].known && !of[SENSOR_CORE_CELSIUS].known;
	monitor->readings_without_temperature = lacks_temperature ? monitor->readings_without_temperature + 1 : 0;
	if (monitor->readings_without_temperature == MAX_READINGS_WITHOUT_TEMPERATURE)
		report_lost_sensors(monitor,
				    "the sensors stopped telling the core's temperature, so it was held to no limit");
	if (!message->is_last)
		return;
	if (monitor->errors.latest.of[SENSOR_ECC_UNCORRECTED].known && !of[SENSOR_ECC_UNCORRECTED].known)
		report_lost_sensors(monitor, "the sensors gave no final count of uncorrected ECC errors");
	else if (reading_tells_of_card(&monitor->device->first_reading) && !reading_tells_of_card(&message->reading))
		report_lost_sensors(monitor, "the sensors had stopped answering by the end");
	if (message->log_is_behind)
		unwatched_set(monitor->device, KERNEL_LOG,
			      "it is flooded, and was not read to its end; stop what floods it");
}

static void apply_thermal_limit(struct health_monitor *monitor, const struct reading *reading, uint64_t now)
{
	if (monitor->feed.is_closing)
		return;
	const struct device_title title = device_title(&monitor->device->device);
	switch (thermal_limit_take(&monitor->thermal, reading, now)) {
	case THERMAL_PAUSE:
		log_warning("%s: %s", title.text, monitor->thermal.reason);
		recorder_note(monitor->device, "it grew too hot, and its load was paused to let it cool");
		break;
	case THERMAL_RESUME:
		log_info("%s: the pause to cool is over", title.text);
		break;
	case THERMAL_GIVE_UP:
		recorder_incomplete_action(monitor->recorder, monitor->device, ACTION_CHECK_COOLING, "%s",
					   monitor->thermal.reason);
		break;
	case THERMAL_NO_CHANGE:
		break;
	}
}

static int on_silence(sd_event_source *source, uint64_t due, void *userdata)
{
	struct health_monitor *monitor = userdata;
	loop_after(monitor->recorder->loop, &monitor->silence, MAX_READING_AGE, on_silence, monitor);
	/* This process was stopped, so the readings may be waiting in their socket. */
	if (clock_usec() > due + SECOND)
		return 0;
	monitor->device->reading = (struct reading){ 0 };
	monitor->is_ready = true;
	slowdown_detector_take_reading(monitor->rates, &monitor->device->reading, clock_usec());
	apply_thermal_limit(monitor, &monitor->device->reading, clock_usec());
	monitor->changed(monitor->owner);
	return 0;
}

static void look_for_leaks(struct health_monitor *monitor, const struct reading *reading)
{
	const enum phase phase = monitor->device->phase;
	if (phase == PHASE_RELEASING)
		return;
	const bool resident_is_growing =
		monitor->resident_is_growing || phase == PHASE_PREPARING || phase == PHASE_ALLOCATING;
	struct failure failures[LEAK_RESOURCES];
	record(monitor, failures,
	       leak_detector_take(&monitor->leaks, reading, monitor->worker_tested_usec, resident_is_growing,
				  failures));
}

static void judge_counts(struct health_monitor *monitor, const struct reading *reading)
{
	if (monitor->has_seen_load && error_tracker_would_excuse(&monitor->errors, reading))
		recorder_incomplete_action(
			monitor->recorder, monitor->device, ACTION_RETEST,
			"the card has counted uncorrected errors, and its sensors answered too late to tell "
			"whether in this run");
	struct failure failures[MAX_COUNTER_FAILURES];
	record(monitor, failures, error_tracker_take(&monitor->errors, reading, failures));
	monitor->device->error_counts = monitor->errors.latest;
}

static void judge_state(const struct health_monitor *monitor, const struct reading_message *message)
{
	struct failure failures[MAX_STATE_FAILURES];
	record_once(monitor, failures, card_state_judge(&message->reading, failures));
	/* After a reboot, the fabric may come up while we run. */
	if (message->is_last && card_state_awaits_fabric(&message->reading))
		recorder_incomplete_action(monitor->recorder, monitor->device, ACTION_FIX_HOST,
					   "the card has not joined its NVLink fabric: is the fabric manager running?");
}

static void judge_rating(struct health_monitor *monitor, const struct reading_message *message)
{
	struct failure failures[MAX_RATING_FAILURES];
	record_once(monitor, failures, rating_take(&monitor->rating, &message->reading, monitor->load, failures));
	monitor->load = monitor->feed.worker ? LOAD_LIGHT : LOAD_NO_WORKER;
	if (!message->is_last)
		return;
	record_once(monitor, failures, rating_judge_last(&monitor->rating, &message->reading, failures));
	const struct run *run = monitor->recorder->run;
	if (!run->is_check && !device_is_cpu(&monitor->device->device))
		record_once(monitor, failures,
			    rating_conclude(&monitor->rating, monitor->device, run->device_count, failures));
}

static void take_reading(struct health_monitor *monitor, const struct reading_message *message)
{
	struct run_device *device = monitor->device;
	const struct reading *reading = &message->reading;
	device->reading = *reading;
	device->reading.of[SENSOR_WORKER_RUNNING_USEC] = (struct maybe){ 0 };
	device->reading.of[SENSOR_WORKER_QUEUED_USEC] = (struct maybe){ 0 };
	if (!reading_tells_of_card(&device->first_reading))
		take_baseline(monitor, &device->reading);

	judge_counts(monitor, reading);
	judge_state(monitor, message);
	judge_rating(monitor, message);
	look_for_lost_sensors(monitor, message);
	apply_thermal_limit(monitor, reading, message->usec);
	if (monitor->feed.worker && message->pid == (uint64_t)monitor->feed.worker)
		look_for_leaks(monitor, reading);
	slowdown_detector_take_reading(monitor->rates, reading, message->usec);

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
		 kernel_message_judge(&monitor->kernel, message->kernel_line.text, monitor->device->device.pci,
				      message->kernel_line.ports, &failure))
		record(monitor, &failure, 1);
	else
		return; /* most of the kernel's lines change nothing, and they may come in floods */
	monitor->changed(monitor->owner);
}

static void on_gap(void *owner, const char *sentence)
{
	const struct health_monitor *monitor = owner;
	report_lost_sensors(monitor, sentence);
	if (!reading_tells_of_card(&monitor->device->first_reading))
		unwatched_list_sensors(monitor->device, &monitor->device->first_reading, false,
				       monitor->thermal.max_celsius);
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
					      .gap = on_gap,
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
	monitor->load = worker ? LOAD_LIGHT : LOAD_NO_WORKER;
	sensor_feed_follow(&monitor->feed, worker);
}

bool health_monitor_take_progress(struct health_monitor *monitor, const struct progress_message *progress)
{
	const uint64_t tested_usec = monitor->device->tested_usec;
	monitor->worker_tested_usec = progress->tested_usec;
	monitor->resident_is_growing = progress->resident_is_growing;
	for (size_t i = 0; i < progress->added_count; i++) {
		const struct pair_progress *added = &progress->added[i];
		const struct pair *pair = run_find_pair(monitor->device, added->workload, added->kind);
		if (added->counters.bytes_verified > 0)
			monitor->load = larger(monitor->load, rating_load_of(added->workload));
		if (pair && clock_usec() >= monitor->disturbed_until)
			slowdown_detector_take_work(monitor->rates, pair->workload, pair->kind, added->own_work,
						    added->busy_usec, tested_usec);
	}
	/* The next reading may show a card at rest, whatever ran earlier in its interval. */
	if (progress->phase != PHASE_TESTING)
		monitor->load = LOAD_LIGHT;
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

void health_report_missing_cards(struct recorder *recorder, const json_t *inventory)
{
	const struct run *run = recorder->run;
	const bool wants_cards = name_list_has(&run->plan.devices, "all") ||
				 name_list_has(&run->plan.devices, "auto") || name_list_has(&run->plan.devices, "gpu");
	if (!wants_cards && run->device_count == 1 && device_is_cpu(&run->devices[0].device))
		return;
	const json_t *missing = json_object_get(inventory, "missing_cards");
	for (size_t i = 0; i < json_array_size(missing); i++) {
		const struct failure failure =
			failure_make("card.missing", "the card at %s is on the PCI bus, and OpenCL does not list it",
				     element_text(missing, i));
		recorder_failure(recorder, NULL, &failure);
	}
}
