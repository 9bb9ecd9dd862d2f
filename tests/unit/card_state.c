#include "health/card_state.h"

#include "base/text.h"
#include "unit.h"

#define OF(sensor, value) [SENSOR_##sensor] = { true, value }

static void each_state_has_its_checks(void **state)
{
	static const struct {
		const char *checks;
		struct reading reading;
	} cases[] = {
		{ "card.remap_failed", { { OF(REMAP_FAILED, 1) } } },
		{ "card.remap_pending", { { OF(REMAP_PENDING, 1) } } },
		{ "card.repair_pending", { { OF(REPAIR_PENDING, 1) } } },
		{ "card.sram_threshold", { { OF(SRAM_THRESHOLD_EXCEEDED, 1) } } },
		{ "card.inforom", { { OF(INFOROM_CORRUPT, 1) } } },
		{ "card.recovery_action", { { OF(RECOVERY_ACTION, 99) } } },
		{ "card.bad_pages", { { OF(PAGES_UNCERTAIN, 2) } } },
		{ "card.retired_pages", { { OF(PAGES_RETIRED, 60), OF(PAGES_RETIRED_LIMIT, 60) } } },
		{ "card.ecc_off", { { OF(ECC_ENABLED, 0), OF(ECC_ENABLED_BY_DEFAULT, 1) } } },
		{ "rating.power_limit",
		  { { OF(POWER_LIMIT_MILLIWATTS, 650000), OF(POWER_DEFAULT_MILLIWATTS, 700000) } } },
		{ "rating.nvlink", { { OF(NVLINKS, 12), OF(NVLINKS_DOWN, 1) } } },
		{ "rating.nvlink", { { OF(NVLINKS, 18), OF(NVLINKS_DOWN, 2) } } },
		{ "rating.nvlink", { { OF(NVLINKS, 18), OF(NVLINKS_DOWN, 6), OF(FABRIC, FABRIC_READY) } } },
		{ "rating.nvlink", { { OF(NVLINKS, 18), OF(NVLINKS_DOWN, 1), OF(ACCESS, ACCESS_PASSED_THROUGH) } } },
		{ "card.fabric rating.nvlink",
		  { { OF(NVLINKS, 18), OF(NVLINKS_DOWN, 18), OF(FABRIC, FABRIC_FAILED) } } },

		{ "", { { OF(ROWS_REMAPPED_UNCORRECTED, 2), OF(LIFETIME_ECC_UNCORRECTED, 2), OF(REMAP_PENDING, 0) } } },
		{ "", { { OF(PAGES_RETIRED, 59), OF(PAGES_RETIRED_LIMIT, 60) } } },
		{ "", { { OF(PAGES_RETIRED, 100) } } },
		{ "", { { OF(ECC_ENABLED, 0), OF(ECC_ENABLED_BY_DEFAULT, 0) } } },
		{ "", { { OF(ECC_ENABLED_BY_DEFAULT, 1), OF(POWER_DEFAULT_MILLIWATTS, 700000) } } },
		{ "", { { OF(POWER_LIMIT_MILLIWATTS, 450000), OF(POWER_DEFAULT_MILLIWATTS, 400000) } } },
		{ "", { { OF(NVLINKS, 12), OF(NVLINKS_DOWN, 12) } } }, /* no bridge */
		{ "", { { OF(NVLINKS, 12), OF(NVLINKS_DOWN, 8) } } },  /* one bridge of three */
		{ "",
		  { { OF(NVLINKS, 18), OF(NVLINKS_DOWN, 18), OF(FABRIC, FABRIC_READY), OF(ACCESS, ACCESS_SLICED) } } },
		{ "",
		  { { OF(NVLINKS, 18), OF(NVLINKS_DOWN, 18), OF(FABRIC, FABRIC_FAILED),
		      OF(ACCESS, ACCESS_PASSED_THROUGH) } } },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct failure failures[MAX_STATE_FAILURES];
		char found[SENTENCE_SIZE] = "";
		const size_t count = card_state_judge(&cases[i].reading, failures);
		for (size_t f = 0; f < count; f++)
			TEXT_APPEND(found, "%s%s", f ? " " : "", failures[f].check);
		if (strcmp(found, cases[i].checks) != 0)
			fail_msg("case %zu gave \"%s\"", i, found);
	}
}

static void all_that_can_be_wrong_at_once_fits(void **state)
{
	struct reading reading;
	for (size_t i = 0; i < SENSOR_COUNT; i++)
		reading.of[i] = known(1);
	reading.of[SENSOR_ACCESS] = known(ACCESS_WHOLE);
	reading.of[SENSOR_ECC_ENABLED] = known(0);
	reading.of[SENSOR_FABRIC] = known(FABRIC_FAILED);
	reading.of[SENSOR_POWER_DEFAULT_MILLIWATTS] = known(2);
	struct failure failures[MAX_STATE_FAILURES];
	assert_int_equal(card_state_judge(&reading, failures), MAX_STATE_FAILURES);
}

static void only_a_card_with_a_fabric_awaits_it(void **state)
{
	assert_false(card_state_awaits_fabric(&(struct reading){ 0 }));
	struct reading reading = { { OF(FABRIC, FABRIC_WAITING) } };
	assert_true(card_state_awaits_fabric(&reading));
	reading.of[SENSOR_ACCESS] = known(ACCESS_PASSED_THROUGH);
	assert_false(card_state_awaits_fabric(&reading));
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(each_state_has_its_checks),
					    cmocka_unit_test(all_that_can_be_wrong_at_once_fits),
					    cmocka_unit_test(only_a_card_with_a_fabric_awaits_it) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
