#include "harness/verify/votes.h"
#include "unit.h"

enum {
	UNITS = 132,
	TILES = 12 * UNITS,
	CANARY = 700,
	DIGEST = 0x1234,
};

static struct tile_result tiles[TILES];
static struct votes votes;

static int make_sound_tiles(void **state)
{
	for (uint32_t i = 0; i < TILES; i++)
		tiles[i] = (struct tile_result){ DIGEST + (i == CANARY), i % UNITS };
	return 0;
}

static void sound_tiles_agree(void **state)
{
	votes_count(&votes, tiles, TILES, CANARY);
	assert_int_equal(votes.wrong_tiles, 0);
	assert_false(votes.canary_is_missing);
	assert_string_equal(unit_set_names(&votes.wrong_units).text, "");
}

static void one_wrong_tile_is_found_wherever_it_is(void **state)
{
	for (uint32_t i = 0; i < TILES; i++) {
		tiles[i].digest += 8;
		votes_count(&votes, tiles, TILES, CANARY);
		tiles[i].digest -= 8;
		assert_int_equal(votes.digest, DIGEST);
		assert_int_equal(votes.wrong_tiles, 1);
		assert_int_equal(votes.wrong_digest, DIGEST + 8);
		assert_int_equal(votes.wrong_units.count, 1);
		assert_true(votes.wrong_units.has[i % UNITS]);
	}
}

static void a_unit_that_is_always_wrong_is_named_once(void **state)
{
	for (uint32_t i = 0; i < TILES; i += UNITS)
		tiles[i].digest = 99;
	votes_count(&votes, tiles, TILES, CANARY);
	assert_int_equal(votes.wrong_tiles, TILES / UNITS);
	assert_string_equal(unit_set_names(&votes.wrong_units).text, ", on compute unit 0");
}

static void tiles_that_all_differ_fail(void **state)
{
	for (uint32_t i = 0; i < TILES; i++)
		tiles[i].digest = 2 * (uint64_t)i;
	votes_count(&votes, tiles, TILES, CANARY);
	assert_int_equal(votes.wrong_tiles, TILES - 1);
	assert_string_equal(unit_set_names(&votes.wrong_units).text, ", on compute units 0, 1, 2, 3 and 128 more");
}

static void an_unknown_unit_is_not_named(void **state)
{
	tiles[3] = (struct tile_result){ 99, UNKNOWN_UNIT };
	votes_count(&votes, tiles, TILES, CANARY);
	assert_int_equal(votes.wrong_tiles, 1);
	assert_string_equal(unit_set_names(&votes.wrong_units).text, "");
}

static void a_missing_canary_blames_no_unit(void **state)
{
	tiles[CANARY].digest = DIGEST;
	votes_count(&votes, tiles, TILES, CANARY);
	assert_true(votes.canary_is_missing);
	assert_int_equal(votes.wrong_tiles, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(sound_tiles_agree, make_sound_tiles),
		cmocka_unit_test_setup(one_wrong_tile_is_found_wherever_it_is, make_sound_tiles),
		cmocka_unit_test_setup(a_unit_that_is_always_wrong_is_named_once, make_sound_tiles),
		cmocka_unit_test_setup(tiles_that_all_differ_fail, make_sound_tiles),
		cmocka_unit_test_setup(an_unknown_unit_is_not_named, make_sound_tiles),
		cmocka_unit_test_setup(a_missing_canary_blames_no_unit, make_sound_tiles),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
