#include "harness/rate_meter.h"

#include "base/clock.h"
#include "unit.h"

/* Four threads, each with rounds of 4 ms and 1 MB, one every millisecond: 1 GB a second. */
static struct maybe run_rounds(struct rate_meter *meter, uint64_t from, uint64_t until)
{
	struct maybe rate = { 0 };
	for (uint64_t began = from; began + 4 * MSEC <= until; began += MSEC) {
		rate = rate_meter_add(meter, 1000000, began, began + 4 * MSEC);
		assert_true(!rate.known || rate.value <= 1000000000);
	}
	return rate;
}

static void rate_is_of_all_threads_and_needs_some_time(void **state)
{
	struct rate_meter meter = { 0 };
	assert_false(run_rounds(&meter, SECOND, SECOND + 99 * MSEC).known);
	const struct maybe rate = run_rounds(&meter, SECOND + 96 * MSEC, SECOND + 300 * MSEC);
	assert_true(rate.known);
	assert_int_equal(rate.value, 990000000);
}

static void break_does_not_lower_the_rate(void **state)
{
	struct rate_meter meter = { 0 };
	run_rounds(&meter, SECOND, SECOND + 50 * MSEC);
	assert_int_equal(run_rounds(&meter, 2 * SECOND, 2 * SECOND + 300 * MSEC).value, 990000000);
}

static void rounds_that_began_before_a_restart_do_not_count(void **state)
{
	struct rate_meter meter = { 0 };
	rate_meter_restart(&meter, SECOND);
	assert_int_equal(run_rounds(&meter, SECOND - 3 * MSEC, SECOND + 300 * MSEC).value, 990000000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rate_is_of_all_threads_and_needs_some_time),
		cmocka_unit_test(break_does_not_lower_the_rate),
		cmocka_unit_test(rounds_that_began_before_a_restart_do_not_count),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
