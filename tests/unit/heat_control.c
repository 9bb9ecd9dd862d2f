#include "harness/heat_control.h"
#include "unit.h"

enum {
	AMPLE_STEPS = 200
};

/* A card whose traffic holds up to `knee` and then falls, and which draws its limit from `limit` on. */
struct card {
	uint32_t knee;
	uint32_t limit;
};

static uint32_t intensity_of(const struct heat_control *control)
{
	return 1 + control->added_intensity;
}

static double rate_of(struct card card, uint32_t intensity)
{
	return intensity <= card.knee ? 1000 : 1000.0 * card.knee / intensity;
}

/* Returns the median of the last half of the time, as a card below its limit is probed afresh now and then. */
static uint32_t settle(struct heat_control *control, struct card card)
{
	uint32_t steps_at[MAX_INTENSITY + 1] = { 0 };
	for (uint32_t step = 0; step < AMPLE_STEPS; step++) {
		const uint32_t intensity = intensity_of(control);
		heat_control_adjust(control, rate_of(card, intensity), intensity >= card.limit);
		assert_in_range(intensity_of(control), 1, MAX_INTENSITY);
		steps_at[intensity_of(control)] += step >= AMPLE_STEPS / 2;
	}
	uint32_t median = 0;
	for (uint32_t steps = 0; steps < AMPLE_STEPS / 4;)
		steps += steps_at[++median];
	return median;
}

static void rises_until_the_power_limit(void **state)
{
	assert_in_range(settle(&(struct heat_control){ 0 }, (struct card){ .knee = 500, .limit = 100 }), 100, 115);
}

static void rises_until_traffic_falls_without_a_sensor(void **state)
{
	for (uint32_t knee = 20; knee < 900; knee += 37) {
		const struct card card = { knee, UINT32_MAX };
		const uint32_t intensity = settle(&(struct heat_control){ 0 }, card);
		assert_true(intensity >= knee && rate_of(card, intensity) > 800);
	}
}

static void stays_within_its_bounds(void **state)
{
	assert_int_equal(settle(&(struct heat_control){ 0 }, (struct card){ UINT32_MAX, UINT32_MAX }), MAX_INTENSITY);
	assert_int_equal(settle(&(struct heat_control){ 0 }, (struct card){ 1, 1 }), 1);
	assert_in_range(settle(&(struct heat_control){ 0 }, (struct card){ 1, UINT32_MAX }), 1, 2);
}

static void follows_a_card_that_changes(void **state)
{
	struct heat_control control = { 0 };
	settle(&control, (struct card){ 400, UINT32_MAX });
	assert_in_range(settle(&control, (struct card){ 50, UINT32_MAX }), 50, 62);
	assert_in_range(settle(&control, (struct card){ 400, UINT32_MAX }), 400, 490);
}

static void recovers_from_a_rate_that_is_never_seen_again(void **state)
{
	struct heat_control control = { 0 };
	heat_control_adjust(&control, 5000, false);
	assert_in_range(settle(&control, (struct card){ 200, UINT32_MAX }), 200, 245);
}

/* It is too little above the usual rate to make the intensity fall, and too much to let it rise. */
static void recovers_from_one_lucky_measurement(void **state)
{
	struct heat_control control = { 0 };
	heat_control_adjust(&control, 1000, false);
	heat_control_adjust(&control, 1070, false);
	assert_in_range(settle(&control, (struct card){ .knee = 500, .limit = 100 }), 100, 115);
}

static void no_traffic_at_all_does_no_harm(void **state)
{
	struct heat_control control = { 0 };
	heat_control_adjust(&control, 0, false);
	assert_in_range(settle(&control, (struct card){ 200, UINT32_MAX }), 200, 245);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rises_until_the_power_limit),
		cmocka_unit_test(rises_until_traffic_falls_without_a_sensor),
		cmocka_unit_test(stays_within_its_bounds),
		cmocka_unit_test(follows_a_card_that_changes),
		cmocka_unit_test(recovers_from_a_rate_that_is_never_seen_again),
		cmocka_unit_test(recovers_from_one_lucky_measurement),
		cmocka_unit_test(no_traffic_at_all_does_no_harm),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
