/* What takes minutes in a real run: the messages of the sensors and of a worker, with made-up times. */
#include "supervisor/health_monitor.h"

#include "base/json_util.h"
#include "config/options.h"
#include "model/verdict.h"
#include "supervisor/peer_link.h"
#include "supervisor/worker_session.h"
#include "unit.h"

#define STEP (500 * MSEC)

enum {
	WORKER = 4321
};

static struct recorder recorder;
static struct health_monitor monitor;
static struct worker_session session;
static uint64_t worker_tested_usec;

static void ignore_change(void *owner)
{
}

static int start_health_monitor(void **state)
{
	struct error error;
	struct settings settings;
	settings_init(&settings, false);
	struct run *run = run_new(&settings.plan);
	json_auto_t *offers = json_pack("[{ssss}]", "name", "fill", "kind", "coarse");
	struct run_device *device = run_add_device(run, &(struct device){ .id = "card", .type = "gpu" }, offers);
	recorder = (struct recorder){ 0 };
	if (loop_open(&recorder.loop, &error) < 0 || store_open(NULL, &recorder.store, &error) < 0 ||
	    recorder_begin(&recorder, run, &error) < 0)
		return -1;
	session = (struct worker_session){ .recorder = &recorder, .device = device };
	worker_tested_usec = 0;
	monitor = (struct health_monitor){ .recorder = &recorder, .device = device, .changed = ignore_change };
	health_monitor_start(&monitor);
	return 0;
}

static int close_health_monitor(void **state)
{
	health_monitor_close(&monitor);
	while (!health_monitor_is_closed(&monitor))
		sd_event_run(recorder.loop, MINUTE);
	health_monitor_clear(&monitor);
	recorder_clear(&recorder);
	store_close(recorder.store);
	sd_event_unref(recorder.loop);
	return 0;
}

static void hear(pid_t pid, bool is_last, json_t *reading)
{
	const struct message message = { MESSAGE_READING, .reading = { .reading = reading_from_json(reading),
								       .pid = (uint64_t)pid,
								       .usec = clock_usec(),
								       .is_last = is_last } };
	json_decref(reading);
	monitor.feed.message(monitor.feed.owner, &message);
}

static void hear_reading(pid_t pid, json_t *reading)
{
	hear(pid, false, reading);
}

static bool hear_progress(const char *phase, uint64_t work)
{
	worker_tested_usec += STEP;
	struct pair_progress added = { .workload = "fill", .kind = "coarse", .own_work = work, .busy_usec = STEP };
	const struct message message = { MESSAGE_PROGRESS, .progress = { .phase = phase_from_name(phase),
									 .tested_usec = worker_tested_usec,
									 .added = &added,
									 .added_count = 1 } };
	worker_session_take_message(&session, &message);
	return health_monitor_take_progress(&monitor, &message.progress);
}

static void grow_for_a_minute(pid_t pid, const char *phase)
{
	for (uint64_t step = 0; step < MINUTE / STEP; step++) {
		hear_progress(phase, 1000);
		const uint64_t bytes = step * 5 * MIB;
		hear_reading(pid, json_pack("{sI}", "worker_resident_bytes", (json_int_t)bytes));
	}
}

static void growth_is_a_leak_only_in_the_present_workers_testing(void **state)
{
	health_monitor_follow_worker(&monitor, WORKER);
	grow_for_a_minute(WORKER, "allocating");
	grow_for_a_minute(WORKER + 1, "testing");
	grow_for_a_minute(WORKER, "releasing");
	assert_int_equal(recorder.run->failure_count, 0);
	grow_for_a_minute(WORKER, "testing");
	assert_int_equal(recorder.run->failure_count, 1);
	assert_string_equal(failure_class_name(recorder.run->failures[0].category), "leak");
	assert_int_equal(verdict_of_run(recorder.run, NULL), VERDICT_PENDING);
}

static void slowdown_names_its_workload_and_the_throttle_reason(void **state)
{
	hear_reading(0, json_pack("{s[s]}", "throttle", "thermal"));
	bool has_recorded = false;
	for (uint64_t step = 0; step < 2 * MINUTE / STEP; step++)
		has_recorded |= hear_progress("testing", step < MINUTE / STEP ? 1000 : 200);
	assert_true(has_recorded);
	assert_int_equal(recorder.run->failure_count, 1);
	assert_contains(recorder.run->failures[0].message, "throttled: thermal");

	recorder.run->plan.strict = true;
	json_auto_t *reasons = json_array();
	assert_int_equal(verdict_of_run(recorder.run, reasons), VERDICT_FAIL);
	assert_contains(element_text(reasons, 0), "GPU 0: 1 slowdown in fill, and the plan is strict: the rate fell");
}

/* Another card's worker, which may use this one, runs the workload while the rate here is down to a fifth. */
static bool rate_falls_beside(const char *workload)
{
	struct peer_link own = { .monitor = &monitor };
	const struct peer_link other = { .links = { &own }, .peers.count = 1 };
	struct pair_progress added = { .workload = workload, .kind = "coarse", .busy_usec = STEP };
	bool has_recorded = false;
	for (uint64_t step = 0; step < 2 * MINUTE / STEP; step++) {
		const bool has_fallen = step >= MINUTE / STEP;
		if (has_fallen)
			peer_link_take_progress(&other,
						&(struct progress_message){ .added = &added, .added_count = 1 });
		has_recorded |= hear_progress("testing", has_fallen ? 200 : 1000);
	}
	return has_recorded;
}

static void load_from_peer_is_no_slowdown(void **state)
{
	assert_false(rate_falls_beside(PEER_WORKLOAD));
}

static void other_work_of_a_peer_hides_no_slowdown(void **state)
{
	assert_true(rate_falls_beside("sweep"));
}

static void card_that_stays_hot_is_given_up(void **state)
{
	hear_reading(0, json_pack("{sisi}", "core_celsius", 91, "core_limit_celsius", 90));
	assert_true(health_monitor_wants_pause(&monitor));
	assert_false(health_monitor_wants_stop(&monitor));
	monitor.thermal.pauses_began[0] -= MINUTE;
	hear_reading(0, json_pack("{sisi}", "core_celsius", 91, "core_limit_celsius", 90));
	assert_true(health_monitor_wants_stop(&monitor));
	assert_contains(element_text(monitor.device->incomplete_reasons, 0), "too hot");
}

static void errors_in_a_late_first_reading_are_not_excused(void **state)
{
	health_monitor_follow_worker(&monitor, WORKER);
	hear_reading(WORKER, json_pack("{si}", "ecc_uncorrected", 1));
	assert_contains(element_text(monitor.device->incomplete_reasons, 0), "too late to tell");
	assert_int_equal(recorder.run->failure_count, 0);
}

static void errors_in_a_count_that_comes_late_are_not_excused(void **state)
{
	hear_reading(0, json_pack("{si}", "core_celsius", 50));
	health_monitor_follow_worker(&monitor, WORKER);
	hear_reading(WORKER, json_pack("{sisi}", "core_celsius", 50, "ecc_uncorrected", 1));
	assert_contains(element_text(monitor.device->incomplete_reasons, 0), "too late to tell");
}

static void old_errors_that_come_late_are_excused_by_a_count_that_stood_still(void **state)
{
	hear_reading(0, json_pack("{si}", "ecc_uncorrected", 0));
	health_monitor_follow_worker(&monitor, WORKER);
	hear_reading(WORKER, json_pack("{sisi}", "ecc_uncorrected", 0, "lifetime_ecc_uncorrected", 4));
	assert_int_equal(json_array_size(monitor.device->incomplete_reasons), 0);
	assert_int_equal(recorder.run->failure_count, 0);
}

static void sensors_that_go_missing_are_a_warning(void **state)
{
	hear_reading(0, json_pack("{sisisi}", "core_celsius", 50, "core_limit_celsius", 90, "ecc_uncorrected", 0));
	for (int i = 0; i < 10; i++) {
		assert_int_equal(recorder.run->failure_count, 0);
		hear_reading(0, json_pack("{si}", "core_mhz", 1000));
	}
	assert_string_equal(recorder.run->failures[0].check, "sensors.lost");
	assert_contains(recorder.run->failures[0].message, "temperature");
	hear(0, true, json_pack("{si}", "core_mhz", 1000));
	assert_int_equal(recorder.run->failure_count, 2);
	assert_contains(recorder.run->failures[1].message, "no final count of uncorrected ECC errors");
}

static void sensors_that_never_answer_are_a_warning_and_unwatched(void **state)
{
	monitor.feed.gap(monitor.feed.owner, "the process that reads them hung");
	assert_string_equal(recorder.run->failures[0].check, "sensors.lost");
	json_auto_t *entries = elements_with(monitor.device->unwatched, "what", "ECC errors");
	assert_int_equal(json_array_size(entries), 1);
}

static void lasting_state_is_recorded_once(void **state)
{
	for (int i = 0; i < 3; i++)
		hear_reading(0, json_pack("{sb}", "remap_failed", true));
	assert_int_equal(recorder.run->failure_count, 1);
	assert_int_equal(recorder.run->failures[0].count, 1);
}

static void hosts_errors_are_not_the_cards(void **state)
{
	hear_reading(0, json_pack("{sisi}", "host_ecc_corrected", 7, "host_ecc_uncorrected", 1));
	hear_reading(0, json_pack("{sisi}", "host_ecc_corrected", 8, "host_ecc_uncorrected", 1));
	assert_int_equal(json_array_size(monitor.device->incomplete_reasons), 0);
	hear_reading(0, json_pack("{sisi}", "host_ecc_corrected", 8, "host_ecc_uncorrected", 2));
	assert_int_equal(monitor.device->incomplete_action, ACTION_FIX_HOST);
	assert_int_equal(recorder.run->failure_count, 2);
	assert_string_equal(recorder.run->failures[0].device, "");
	assert_string_equal(recorder.run->failures[1].device, "");
}

static void flooded_log_is_said_to_be_unwatched(void **state)
{
	const struct message message = { MESSAGE_READING, .reading = { .is_last = true, .log_is_behind = true } };
	monitor.feed.message(monitor.feed.owner, &message);
	json_auto_t *entries = elements_with(monitor.device->unwatched, "what", "the kernel's log");
	assert_contains(member_text(json_array_get(entries, 0), "advice"), "flooded");
}

#define health_monitor_test(test) cmocka_unit_test_setup_teardown(test, start_health_monitor, close_health_monitor)

int main(void)
{
	const struct CMUnitTest tests[] = { health_monitor_test(growth_is_a_leak_only_in_the_present_workers_testing),
					    health_monitor_test(slowdown_names_its_workload_and_the_throttle_reason),
					    health_monitor_test(load_from_peer_is_no_slowdown),
					    health_monitor_test(other_work_of_a_peer_hides_no_slowdown),
					    health_monitor_test(card_that_stays_hot_is_given_up),
					    health_monitor_test(errors_in_a_late_first_reading_are_not_excused),
					    health_monitor_test(errors_in_a_count_that_comes_late_are_not_excused),
					    health_monitor_test(
						    old_errors_that_come_late_are_excused_by_a_count_that_stood_still),
					    health_monitor_test(sensors_that_go_missing_are_a_warning),
					    health_monitor_test(sensors_that_never_answer_are_a_warning_and_unwatched),
					    health_monitor_test(lasting_state_is_recorded_once),
					    health_monitor_test(hosts_errors_are_not_the_cards),
					    health_monitor_test(flooded_log_is_said_to_be_unwatched) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
