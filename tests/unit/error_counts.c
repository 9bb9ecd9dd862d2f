#include "health/error_counts.h"

#include "unit.h"

static struct error_tracker tracker;
static struct failure failures[MAX_COUNTER_FAILURES];

static size_t take(enum sensor sensor, uint64_t count)
{
	struct reading reading = { 0 };
	reading.of[sensor] = known(count);
	return error_tracker_take(&tracker, &reading, failures);
}

static void each_count_has_its_severity(void **state)
{
	static const struct {
		enum sensor sensor;
		enum failure_class category;
		enum severity severity;
	} cases[] = {
		{ SENSOR_ECC_UNCORRECTED, CLASS_HARDWARE, SEVERITY_FAILURE },
		{ SENSOR_LIFETIME_ECC_UNCORRECTED, CLASS_HARDWARE, SEVERITY_FAILURE },
		{ SENSOR_ROWS_REMAPPED_UNCORRECTED, CLASS_HARDWARE, SEVERITY_FAILURE },
		{ SENSOR_ECC_DEFERRED, CLASS_HARDWARE, SEVERITY_FAILURE },
		{ SENSOR_PCIE_FATAL, CLASS_HARDWARE, SEVERITY_FAILURE },
		{ SENSOR_PCIE_FATAL_BY_CARD, CLASS_HARDWARE, SEVERITY_FAILURE },
		{ SENSOR_ECC_CORRECTED, CLASS_HARDWARE, SEVERITY_WARNING },
		{ SENSOR_LIFETIME_ECC_CORRECTED, CLASS_HARDWARE, SEVERITY_WARNING },
		{ SENSOR_ROWS_REMAPPED_CORRECTED, CLASS_HARDWARE, SEVERITY_WARNING },
		{ SENSOR_PAGES_RETIRED, CLASS_HARDWARE, SEVERITY_WARNING },
		{ SENSOR_PCIE_CORRECTED, CLASS_HARDWARE, SEVERITY_WARNING },
		{ SENSOR_PCIE_NONFATAL, CLASS_HARDWARE, SEVERITY_WARNING },
		{ SENSOR_NVLINK_ERRORS, CLASS_HARDWARE, SEVERITY_WARNING },
		{ SENSOR_HOST_ECC_CORRECTED, CLASS_HARDWARE, SEVERITY_WARNING },
		{ SENSOR_HOST_ECC_UNCORRECTED, CLASS_HARDWARE, SEVERITY_WARNING },
		{ SENSOR_LOST, CLASS_DEVICE_LOST, SEVERITY_FAILURE },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		tracker = (struct error_tracker){ 0 };
		assert_int_equal(take(cases[i].sensor, 0), 0);
		assert_true(take(cases[i].sensor, 1) > 0);
		assert_int_equal(failures[0].category, cases[i].category);
		assert_int_equal(failures[0].severity, cases[i].severity);
		assert_int_equal(take(cases[i].sensor, 1), 0);
	}
}

static void earlier_errors_are_shown_and_make_no_record(void **state)
{
	tracker = (struct error_tracker){ 0 };
	const struct reading first = { .of = { [SENSOR_ECC_UNCORRECTED] = known(2),
					       [SENSOR_LIFETIME_ECC_UNCORRECTED] = known(7),
					       [SENSOR_PCIE_REPLAYS] = known(1),
					       [SENSOR_HOST_ECC_CORRECTED] = known(4) } };
	assert_int_equal(error_tracker_take(&tracker, &first, failures), 0);
	assert_int_equal(error_tracker_take(&tracker, &first, failures), 0);
	char sentence[SENTENCE_SIZE];
	assert_true(error_counts_describe_past(&first, sentence));
	assert_string_equal(sentence, "before this run, the card had counted 7 uncorrected ECC errors, 1 PCIe replay");
	assert_false(error_counts_describe_past(&(struct reading){ .of[SENSOR_ECC_CORRECTED] = known(0) }, sentence));
}

static void gaps_and_resets_neither_hide_nor_invent_errors(void **state)
{
	tracker = (struct error_tracker){ 0 };
	take(SENSOR_ECC_UNCORRECTED, 5);
	assert_int_equal(take(SENSOR_CORE_CELSIUS, 50), 0);
	assert_int_equal(take(SENSOR_ECC_UNCORRECTED, 5), 0);
	assert_int_equal(take(SENSOR_CORE_CELSIUS, 50), 0);
	assert_int_equal(take(SENSOR_ECC_UNCORRECTED, 8), 1);
	assert_int_equal(failures[0].count, 3);
	assert_int_equal(take(SENSOR_ECC_UNCORRECTED, 2), 1);
	assert_int_equal(failures[0].count, 2);
	assert_int_equal(take(SENSOR_ECC_UNCORRECTED, 0), 0);
	assert_int_equal(take(SENSOR_ECC_UNCORRECTED, 1), 1);
}

static void error_in_two_counts_is_one_error(void **state)
{
	tracker = (struct error_tracker){ 0 };
	take(SENSOR_ECC_CORRECTED, 0);
	take(SENSOR_LIFETIME_ECC_CORRECTED, 40);
	assert_int_equal(take(SENSOR_ECC_CORRECTED, 1), 1);
	assert_int_equal(take(SENSOR_LIFETIME_ECC_CORRECTED, 41), 0);
}

static void sound_link_may_have_a_few_errors_a_minute(void **state)
{
	static const struct {
		enum sensor sensor;
		uint64_t tolerated;
		const char *check;
	} cases[] = { { SENSOR_PCIE_REPLAYS, 8, "card.pcie_replays" },
		      { SENSOR_PCIE_CORRECTED_BY_CARD, 20, "card.pcie_errors" } };
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		tracker = (struct error_tracker){ 0 };
		uint64_t count = 1000;
		for (uint32_t reading = 1; reading < 10 * 120; reading++) {
			count += reading % 120 == 0 ? cases[i].tolerated : 0;
			assert_int_equal(take(cases[i].sensor, count), 0);
		}
		assert_int_equal(take(cases[i].sensor, count + cases[i].tolerated + 1), 1);
		assert_string_equal(failures[0].check, cases[i].check);
		assert_int_equal(failures[0].severity, SEVERITY_WARNING);
		assert_int_equal(failures[0].count, 10 * cases[i].tolerated + 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(each_count_has_its_severity),
					    cmocka_unit_test(earlier_errors_are_shown_and_make_no_record),
					    cmocka_unit_test(gaps_and_resets_neither_hide_nor_invent_errors),
					    cmocka_unit_test(error_in_two_counts_is_one_error),
					    cmocka_unit_test(sound_link_may_have_a_few_errors_a_minute) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
