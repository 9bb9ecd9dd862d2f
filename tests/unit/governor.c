#include "model/governor.h"

#include "unit.h"

static struct governor governor;

static enum governor_order at(uint64_t seconds, uint64_t celsius)
{
	struct reading reading = { 0 };
	reading.of[SENSOR_CORE_CELSIUS] = (struct maybe){ celsius > 0, celsius };
	reading.of[SENSOR_CORE_LIMIT_CELSIUS] = known(87);
	return governor_take(&governor, &reading, seconds * SECOND);
}

static void first_hot_reading_pauses_until_it_has_cooled(void **state)
{
	governor = (struct governor){ 0 };
	assert_int_equal(at(0, 87), GOVERNOR_CARRY_ON);
	assert_int_equal(at(1, 88), GOVERNOR_PAUSE);
	assert_contains(governor.reason, "core is at 88 °C, over the limit of 87 °C");
	assert_int_equal(at(2, 60), GOVERNOR_CARRY_ON);
	assert_int_equal(at(7, 83), GOVERNOR_CARRY_ON);
	assert_int_equal(at(8, 82), GOVERNOR_RESUME);
	assert_int_equal(at(9, 82), GOVERNOR_CARRY_ON);
}

static void option_replaces_the_core_limit_only(void **state)
{
	governor = (struct governor){ .max_celsius = 70 };
	assert_int_equal(at(0, 71), GOVERNOR_PAUSE);
	governor = (struct governor){ .max_celsius = 99 };
	assert_int_equal(at(0, 95), GOVERNOR_CARRY_ON);

	const struct reading hot_memory = { .of = { [SENSOR_CORE_CELSIUS] = known(60),
						    [SENSOR_MEMORY_CELSIUS] = known(96),
						    [SENSOR_MEMORY_LIMIT_CELSIUS] = known(95) } };
	assert_int_equal(governor_take(&governor, &hot_memory, SECOND), GOVERNOR_PAUSE);
	assert_contains(governor.reason, "memory is at 96");
}

static void fifth_time_in_an_hour_gives_up(void **state)
{
	governor = (struct governor){ 0 };
	for (uint64_t i = 0; i < 4; i++) {
		assert_int_equal(at(800 * i, 90), GOVERNOR_PAUSE);
		assert_int_equal(at(800 * i + 10, 60), GOVERNOR_RESUME);
	}
	assert_int_equal(at(3200, 90), GOVERNOR_GIVE_UP);
	assert_int_equal(at(9000, 90), GOVERNOR_CARRY_ON);
}

static void rare_pauses_go_on_for_ever(void **state)
{
	governor = (struct governor){ 0 };
	for (uint64_t i = 0; i < 100; i++) {
		assert_int_equal(at(1000 * i, 90), GOVERNOR_PAUSE);
		assert_int_equal(at(1000 * i + 10, 60), GOVERNOR_RESUME);
	}
}

static void pause_lasts_a_minute_at_most(void **state)
{
	governor = (struct governor){ 0 };
	assert_int_equal(at(0, 90), GOVERNOR_PAUSE);
	assert_int_equal(at(60, 85), GOVERNOR_RESUME);
	assert_int_equal(at(61, 90), GOVERNOR_PAUSE);
	assert_int_equal(at(120, 90), GOVERNOR_CARRY_ON);
	assert_int_equal(at(121, 90), GOVERNOR_GIVE_UP);
	assert_contains(governor.reason, "without load");
}

static void missing_sensor_neither_stops_the_run_nor_counts_as_cool(void **state)
{
	governor = (struct governor){ 0 };
	const struct reading no_limit = { .of[SENSOR_CORE_CELSIUS] = known(100) };
	assert_int_equal(governor_take(&governor, &no_limit, 0), GOVERNOR_CARRY_ON);
	assert_int_equal(at(0, 0), GOVERNOR_CARRY_ON);
	assert_int_equal(at(1, 90), GOVERNOR_PAUSE);
	assert_int_equal(at(30, 0), GOVERNOR_CARRY_ON);
	assert_int_equal(at(61, 0), GOVERNOR_RESUME);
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
