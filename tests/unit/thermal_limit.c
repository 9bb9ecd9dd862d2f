#include "health/thermal_limit.h"

#include "unit.h"

static struct thermal_limit thermal;

static enum thermal_action at(uint64_t seconds, uint64_t celsius)
{
	struct reading reading = { 0 };
	reading.of[SENSOR_CORE_CELSIUS] = (struct maybe){ celsius > 0, celsius };
	reading.of[SENSOR_CORE_LIMIT_CELSIUS] = known(87);
	return thermal_limit_take(&thermal, &reading, seconds * SECOND);
}

static void first_hot_reading_pauses_until_it_has_cooled(void **state)
{
	thermal = (struct thermal_limit){ 0 };
	assert_int_equal(at(0, 87), THERMAL_NO_CHANGE);
	assert_int_equal(at(1, 88), THERMAL_PAUSE);
	assert_contains(thermal.reason, "core is at 88 °C, over the limit of 87 °C");
	assert_int_equal(at(2, 60), THERMAL_NO_CHANGE);
	assert_int_equal(at(7, 83), THERMAL_NO_CHANGE);
	assert_int_equal(at(8, 82), THERMAL_RESUME);
	assert_int_equal(at(9, 82), THERMAL_NO_CHANGE);
}

static void option_replaces_the_core_limit_only(void **state)
{
	thermal = (struct thermal_limit){ .max_celsius = 70 };
	assert_int_equal(at(0, 71), THERMAL_PAUSE);
	thermal = (struct thermal_limit){ .max_celsius = 99 };
	assert_int_equal(at(0, 95), THERMAL_NO_CHANGE);

	const struct reading hot_memory = { .of = { [SENSOR_CORE_CELSIUS] = known(60),
						    [SENSOR_MEMORY_CELSIUS] = known(96),
						    [SENSOR_MEMORY_LIMIT_CELSIUS] = known(95) } };
	assert_int_equal(thermal_limit_take(&thermal, &hot_memory, SECOND), THERMAL_PAUSE);
	assert_contains(thermal.reason, "memory is at 96");
}

static void fifth_time_in_an_hour_gives_up(void **state)
{
	thermal = (struct thermal_limit){ 0 };
	for (uint64_t i = 0; i < 4; i++) {
		assert_int_equal(at(800 * i, 90), THERMAL_PAUSE);
		assert_int_equal(at(800 * i + 10, 60), THERMAL_RESUME);
	}
	assert_int_equal(at(3200, 90), THERMAL_GIVE_UP);
	assert_int_equal(at(9000, 90), THERMAL_NO_CHANGE);
}

static void rare_pauses_go_on_for_ever(void **state)
{
	thermal = (struct thermal_limit){ 0 };
	for (uint64_t i = 0; i < 100; i++) {
		assert_int_equal(at(1000 * i, 90), THERMAL_PAUSE);
		assert_int_equal(at(1000 * i + 10, 60), THERMAL_RESUME);
	}
}

static void pause_lasts_a_minute_at_most(void **state)
{
	thermal = (struct thermal_limit){ 0 };
	assert_int_equal(at(0, 90), THERMAL_PAUSE);
	assert_int_equal(at(60, 85), THERMAL_RESUME);
	assert_int_equal(at(61, 90), THERMAL_PAUSE);
	assert_int_equal(at(120, 90), THERMAL_NO_CHANGE);
	assert_int_equal(at(121, 90), THERMAL_GIVE_UP);
	assert_contains(thermal.reason, "without load");
}

static void missing_sensor_neither_stops_the_run_nor_counts_as_cool(void **state)
{
	thermal = (struct thermal_limit){ 0 };
	const struct reading no_limit = { .of[SENSOR_CORE_CELSIUS] = known(100) };
	assert_int_equal(thermal_limit_take(&thermal, &no_limit, 0), THERMAL_NO_CHANGE);
	assert_int_equal(at(0, 0), THERMAL_NO_CHANGE);
	assert_int_equal(at(1, 90), THERMAL_PAUSE);
	assert_int_equal(at(30, 0), THERMAL_NO_CHANGE);
	assert_int_equal(at(61, 0), THERMAL_RESUME);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(first_hot_reading_pauses_until_it_has_cooled),
					    cmocka_unit_test(option_replaces_the_core_limit_only),
					    cmocka_unit_test(fifth_time_in_an_hour_gives_up),
					    cmocka_unit_test(rare_pauses_go_on_for_ever),
					    cmocka_unit_test(pause_lasts_a_minute_at_most),
					    cmocka_unit_test(missing_sensor_neither_stops_the_run_nor_counts_as_cool) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
