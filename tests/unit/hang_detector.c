#include "supervisor/hang_detector.h"

#include "unit.h"

#define TIMEOUT (10 * SECOND)

static struct heartbeat heartbeat;
static struct hang_detector detector;

static int start_three_threads(void **state)
{
	memset(&heartbeat, 0, sizeof heartbeat);
	detector = (struct hang_detector){ .heartbeat = &heartbeat };
	for (int slot = 1; slot <= 3; slot++) {
		activity_set_state(&heartbeat.slots[slot], ACTIVITY_BUSY);
		activity_enter_round(&heartbeat.slots[slot], slot == 2 ? "copy" : "fill", "coarse",
				     40 + (uint64_t)slot);
	}
	hang_detector_poll(&detector, 0, TIMEOUT, false);
	return 0;
}

/* Threads 1 and 3 keep going meanwhile. */
static uint32_t seconds_until_hung(bool computing)
{
	uint32_t seconds = 0;
	for (; seconds < 1000 && hang_detector_find_hung(&detector, TIMEOUT) == NO_SLOT; seconds++) {
		activity_tick(&heartbeat.slots[1]);
		activity_tick(&heartbeat.slots[3]);
		hang_detector_poll(&detector, SECOND, TIMEOUT, computing);
	}
	return seconds;
}

static void one_stuck_thread_is_a_hang(void **state)
{
	assert_int_equal(seconds_until_hung(true), 10);
	struct failure failure = failure_make("worker.progress", "stuck");
	hang_detector_describe(&detector, hang_detector_find_hung(&detector, TIMEOUT), &failure);
	assert_string_equal(failure.workload, "copy");
	assert_int_equal(failure.round.value, 42);
}

static void waiting_for_another_thread_is_none(void **state)
{
	heartbeat.slots[2].state = ACTIVITY_IDLE;
	assert_int_equal(seconds_until_hung(false), 1000);
}

static void all_waiting_for_each_other_is_one(void **state)
{
	for (int slot = 1; slot <= 3; slot++)
		heartbeat.slots[slot].state = ACTIVITY_IDLE;
	hang_detector_poll(&detector, TIMEOUT, TIMEOUT, false);
	assert_int_not_equal(hang_detector_find_hung(&detector, TIMEOUT), NO_SLOT);
}

static void bulk_buys_a_bounded_time(void **state)
{
	heartbeat.slots[2].bulk_bytes = 1280 * 1000 * 1000;
	assert_int_equal(seconds_until_hung(false), 20);
}

static void spinning_compiler_is_bounded_too(void **state)
{
	heartbeat.slots[2].state = ACTIVITY_COMPILING;
	assert_int_equal(seconds_until_hung(true), 210);
}

static void crash_is_laid_on_the_marked_thread(void **state)
{
	activity_enter_call(&heartbeat.slots[1], "clWaitForEvents");
	activity_enter_call(&heartbeat.slots[3], "clSVMFree");
	assert_int_equal(hang_detector_find_culprit(&detector), 3);
	heartbeat.slots[2].killed_process = true;
	assert_int_equal(hang_detector_find_culprit(&detector), 2);
}

static void hang_is_laid_on_the_thread_in_the_driver(void **state)
{
	activity_enter_call(&heartbeat.slots[1], "clWaitForEvents");
	activity_enter_call(&heartbeat.slots[3], "clSVMFree");
	activity_tick(&heartbeat.slots[3]);
	hang_detector_poll(&detector, SECOND, TIMEOUT, false);
	hang_detector_poll(&detector, TIMEOUT, TIMEOUT, false);
	struct failure failure = failure_make("worker.progress", "stuck");
	hang_detector_describe(&detector, hang_detector_find_hung(&detector, TIMEOUT), &failure);
	assert_string_equal(failure.message, "stuck; thread 3 was in clSVMFree; other threads were in fill on coarse "
					     "round 41 (clWaitForEvents), copy on coarse round 42");
}

static void thread_that_keeps_calling_is_not_the_hung_one(void **state)
{
	activity_enter_call(&heartbeat.slots[3], "clSVMFree");
	seconds_until_hung(false);
	assert_int_equal(hang_detector_find_hung(&detector, TIMEOUT), 2);
}

#define hang_detector_test(test) cmocka_unit_test_setup(test, start_three_threads)

int main(void)
{
	const struct CMUnitTest tests[] = { hang_detector_test(one_stuck_thread_is_a_hang),
					    hang_detector_test(waiting_for_another_thread_is_none),
					    hang_detector_test(all_waiting_for_each_other_is_one),
					    hang_detector_test(bulk_buys_a_bounded_time),
					    hang_detector_test(spinning_compiler_is_bounded_too),
					    hang_detector_test(crash_is_laid_on_the_marked_thread),
					    hang_detector_test(hang_is_laid_on_the_thread_in_the_driver),
					    hang_detector_test(thread_that_keeps_calling_is_not_the_hung_one) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
