#include "model/sample.h"

#include "base/json_util.h"
#include "unit.h"

static uint64_t rate_of_sample(struct run *run, uint64_t tested_usec, uint64_t bytes_moved)
{
	run->devices[0].tested_usec = tested_usec;
	run->devices[0].pairs[0].counters.bytes_moved = bytes_moved;
	json_auto_t *samples = samples_take(run, 0);
	return member_count(json_array_get(samples, 0), "bytes_per_second");
}

static void very_short_sample_takes_in_the_one_before(void **state)
{
	struct run *run = run_new(&(struct plan){ 0 });
	run_device_add_background(run_add_device(run, &(struct device){ .id = "card" }, NULL));
	assert_int_equal(rate_of_sample(run, 2 * SECOND, 8000), 4000);
	assert_int_equal(rate_of_sample(run, 4 * SECOND, 9800), 900);
	assert_int_equal(rate_of_sample(run, 4100 * MSEC, 10100), 1000);
	assert_int_equal(rate_of_sample(run, 4100 * MSEC, 10100), 0);
	assert_int_equal(rate_of_sample(run, 6 * SECOND, 13800), 2000);
	run_free(run);
}

static void first_moment_makes_no_peak(void **state)
{
	struct run *run = run_new(&(struct plan){ 0 });
	run_device_add_background(run_add_device(run, &(struct device){ .id = "card" }, NULL));
	assert_int_equal(rate_of_sample(run, 24 * MSEC, 240), 240);
	assert_int_equal(rate_of_sample(run, 2 * SECOND, 2000), 1000);
	run_free(run);
}

static void mean_power_is_weighted_by_the_time_tested(void **state)
{
	static const struct {
		enum phase phase;
		uint64_t seconds;
		uint64_t watts;
	} steps[] = { { PHASE_PREPARING, 0, 804 },
		      { PHASE_TESTING, 1, 780 },
		      { PHASE_TESTING, 4, 660 },
		      { PHASE_TESTING, 4, 100 },
		      { PHASE_ENDED, 5, 120 } };
	struct run *run = run_new(&(struct plan){ 0 });
	struct run_device *device = run_add_device(run, &(struct device){ .id = "card" }, NULL);
	run_device_add_background(device);
	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		device->phase = steps[i].phase;
		device->reading.of[SENSOR_POWER_MILLIWATTS] = known(1000 * steps[i].watts);
		rate_of_sample(run, steps[i].seconds * SECOND, 0);
	}
	assert_float_equal(device->mean_watts, 690, 0.01);
	run_free(run);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(very_short_sample_takes_in_the_one_before),
					    cmocka_unit_test(first_moment_makes_no_peak),
					    cmocka_unit_test(mean_power_is_weighted_by_the_time_tested) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
