#include "kernels/race.h"

#include <stdlib.h>

#include "harness/rng.h"
#include "unit.h"
#include "workloads/sync/host_atomics.h"

enum {
	STEPS = 16,
	WORD = 3,
	SORTS = 4 * RACE_OPERATION_COUNT,
};

static struct race make_race(struct rng *rng, uint32_t sort)
{
	struct race race = { .key = rng_next(rng),
			     .operation = sort % RACE_OPERATION_COUNT,
			     .is_signed = sort / RACE_OPERATION_COUNT % 2,
			     .bits = sort < SORTS / 2 ? 32 : 64,
			     .words = 8,
			     .steps = STEPS,
			     .host_share = RACE_HOST_STRIDES,
			     .word_with_canary = UINT32_MAX };
	race.rank_shift = 8 + (uint32_t)rng_below(rng, race.bits - 11);
	return race;
}

/*
 * Takes the steps in a random order that keeps each stride's. The `lost`th step that would change the word returns as
 * usual and stores nothing. Returns how many would change it.
 */
static uint32_t play(struct rng *rng, struct race race, uint32_t lost, uint64_t *final, uint64_t returned[STEPS])
{
	uint32_t taken[STEPS / 2] = { 0 };
	uint32_t changes = 0;
	*final = race_initial(race, WORD);
	for (uint32_t done = 0; done < STEPS;) {
		const uint64_t stride = rng_below(rng, STEPS / 2);
		if (taken[stride] == 2)
			continue;
		const uint32_t step = 2 * (uint32_t)stride + taken[stride]++;
		returned[step] = *final;
		const uint64_t after = race_apply(race, *final, race_operand(race, WORD, step),
						  race_comparand(race, WORD, step, returned[2 * stride]));
		if (after != *final && changes++ != lost)
			*final = after;
		done++;
	}
	return changes;
}

static uint64_t flaw_of(struct race race, uint64_t final, const uint64_t *returned)
{
	return race_audit_word(race, WORD, race_initial(race, WORD), final, returned).flaw;
}

static void any_order_is_sound_and_any_lost_update_is_not(void **state)
{
	struct rng rng = { 1 };
	uint32_t losses[SORTS] = { 0 };
	for (uint32_t i = 0; i < 500 * SORTS; i++) {
		const struct race race = make_race(&rng, i % SORTS);
		uint64_t returned[STEPS];
		uint64_t final = 0;
		play(&rng, race, UINT32_MAX, &final, returned);
		assert_int_equal(flaw_of(race, final, returned), RACE_SOUND);

		const uint32_t lost = (uint32_t)rng_below(&rng, 2);
		if (play(&rng, race, lost, &final, returned) > lost) {
			assert_int_not_equal(flaw_of(race, final, returned), RACE_SOUND);
			losses[i % SORTS]++;
		}
	}
	for (size_t sort = 0; sort < SORTS; sort++)
		assert_true(losses[sort] > 250);
}

static void canary_word_is_always_flawed(void **state)
{
	struct rng rng = { 2 };
	for (uint32_t i = 0; i < 500 * SORTS; i++) {
		const struct race race = make_race(&rng, i % SORTS);
		uint64_t returned[STEPS];
		uint64_t final = 0;
		play(&rng, race, UINT32_MAX, &final, returned);
		assert_int_not_equal(race_audit_word(race, WORD, race_initial(race, WORD) ^ 1, final, returned).flaw,
				     RACE_SOUND);
	}
}

static void operations_are_what_their_names_say(void **state)
{
	struct race race = { .bits = 32, .operation = RACE_MIN };
	assert_int_equal(race_apply(race, 1, 0x80000000, 0), 1);
	race.is_signed = true;
	assert_int_equal(race_apply(race, 1, 0x80000000, 0), 0x80000000);
	race.operation = RACE_SUB;
	assert_int_equal(race_apply(race, 1, 2, 0), 0xFFFFFFFF);
}

static void host_racing_nobody_sees_no_overlap(void **state)
{
	struct rng rng = { 3 };
	const struct race race = make_race(&rng, RACE_ADD);
	uint8_t *data = calloc(race_returned_offset(race, race.words), 1);
	assert_int_equal(host_race(race, data), 0);

	uint32_t sum = 0;
	for (uint32_t step = 0; step < STEPS; step++)
		sum += race_stride_is_hosts(race, WORD, step / 2) ? (uint32_t)race_operand(race, WORD, step) : 0;
	const uint64_t word = race_load(race, data + race_word_offset(race, WORD));
	free(data);
	assert_int_equal(word, sum);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(any_order_is_sound_and_any_lost_update_is_not),
					    cmocka_unit_test(canary_word_is_always_flawed),
					    cmocka_unit_test(operations_are_what_their_names_say),
					    cmocka_unit_test(host_racing_nobody_sees_no_overlap) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
