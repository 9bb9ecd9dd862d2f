/* What takes minutes in a real run: the messages of the sensors and of a worker, with made-up times. */
#include "supervisor/lookout.h"

#include "model/json_util.h"
#include "model/options.h"
#include "model/verdict.h"
#include "supervisor/shift.h"
#include "unit.h"

#define STEP (500 * MSEC)

enum {
	WORKER = 4321
};

static struct recorder recorder;
static struct lookout lookout;
static struct shift shift;
static uint64_t worker_tested_usec;

static void ignore_change(void *owner)
{
}

static int start_lookout(void **state)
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
	shift = (struct shift){ .recorder = &recorder, .device = device };
	worker_tested_usec = 0;
	lookout = (struct lookout){ .recorder = &recorder, .device = device, .changed = ignore_change };
	lookout_start(&lookout);
	return 0;
}

static int close_lookout(void **state)
{
	lookout_close(&lookout);
	while (!lookout_is_closed(&lookout))
		sd_event_run(recorder.loop, MINUTE);
	lookout_clear(&lookout);
	recorder_clear(&recorder);
	store_close(recorder.store);
	sd_event_unref(recorder.loop);
	return 0;
}

static void hear_reading(pid_t pid, json_t *reading)
{
	json_auto_t *message = json_pack("{sssiso}", "type", "reading", "pid", pid, "reading", reading);
	lookout.feed.message(lookout.feed.owner, message);
}

static bool hear_progress(const char *phase, int work)
{
	worker_tested_usec += STEP;
	json_auto_t *message = json_pack("{ss ss sI s[{ss ss si sI}]}", "type", "progress", "phase", phase,
					 "tested_usec", (json_int_t)worker_tested_usec, "added", "name", "fill", "kind",
					 "coarse", "own_work", work, "busy_usec", (json_int_t)STEP);
	shift_take_message(&shift, message);
	return lookout_take_progress(&lookout, message);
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
	lookout_follow_worker(&lookout, WORKER);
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
	assert_string_equal(element_text(reasons, 0), "GPU 0: 1 slowdown in fill, and the plan is strict");
}

static void card_that_stays_hot_is_given_up(void **state)
{
	hear_reading(0, json_pack("{sisi}", "core_celsius", 91, "core_limit_celsius", 90));
	assert_true(lookout_wants_pause(&lookout));
	assert_false(lookout_wants_stop(&lookout));
	lookout.governor.pauses_began[0] -= MINUTE;
	hear_reading(0, json_pack("{sisi}", "core_celsius", 91, "core_limit_celsius", 90));
	assert_true(lookout_wants_stop(&lookout));
	assert_contains(element_text(lookout.device->shortfalls, 0), "too hot");
}

static void errors_in_a_late_first_reading_are_not_excused(void **state)
{
	lookout_follow_worker(&lookout, WORKER);
	hear_reading(WORKER, json_pack("{si}", "ecc_uncorrected", 1));
	assert_contains(element_text(lookout.device->shortfalls, 0), "too late to tell");
	assert_int_equal(recorder.run->failure_count, 0);
}

static void errors_in_a_count_that_comes_late_are_not_excused(void **state)
{
	hear_reading(0, json_pack("{si}", "core_celsius", 50));
	lookout_follow_worker(&lookout, WORKER);
	hear_reading(WORKER, json_pack("{sisi}", "core_celsius", 50, "ecc_uncorrected", 1));
	assert_contains(element_text(lookout.device->shortfalls, 0), "too late to tell");
}

static void old_errors_that_come_late_are_excused_by_a_count_that_stood_still(void **state)
{
	hear_reading(0, json_pack("{si}", "ecc_uncorrected", 0));
	lookout_follow_worker(&lookout, WORKER);
	hear_reading(WORKER, json_pack("{sisi}", "ecc_uncorrected", 0, "lifetime_ecc_uncorrected", 4));
	assert_int_equal(json_array_size(lookout.device->shortfalls), 0);
	assert_int_equal(recorder.run->failure_count, 0);
}

static void sensors_that_go_missing_are_noted(void **state)
{
	json_array_clear(lookout.device->notes);
	hear_reading(0, json_pack("{sisisi}", "core_celsius", 50, "core_limit_celsius", 90, "ecc_uncorrected", 0));
	assert_int_equal(json_array_size(lookout.device->notes), 0);
	hear_reading(0, json_pack("{si}", "core_mhz", 1000));
	assert_int_equal(json_array_size(lookout.device->notes), 1);
	assert_contains(element_text(lookout.device->notes, 0), "temperature could not be read");
	lookout.feed.is_closing = true;
	hear_reading(0, json_pack("{si}", "core_mhz", 1000));
	lookout.feed.is_closing = false;
	assert_contains(element_text(lookout.device->notes, 1), "ECC errors could not be read at the end");
}

#define lookout_test(test) cmocka_unit_test_setup_teardown(test, start_lookout, close_lookout)

int main(void)
{
	const struct CMUnitTest tests[] = { lookout_test(growth_is_a_leak_only_in_the_present_workers_testing),
					    lookout_test(slowdown_names_its_workload_and_the_throttle_reason),
					    lookout_test(card_that_stays_hot_is_given_up),
					    lookout_test(errors_in_a_late_first_reading_are_not_excused),
					    lookout_test(errors_in_a_count_that_comes_late_are_not_excused),
					    lookout_test(
						    old_errors_that_come_late_are_excused_by_a_count_that_stood_still),
					    lookout_test(sensors_that_go_missing_are_noted) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
