#include "health/leak.h"

#include "harness/rng.h"
#include "unit.h"

#define TICK (500 * MSEC)
#define TURN (2 * SECOND)
#define NEVER UINT64_MAX

enum {
	SEEDS = 200,
	TURNS_IN_LAP = 18,
};

/* A worker whose resident set grows for up to a minute, that compiles now and then, and whose rounds come and go. */
struct scene {
	enum sensor sensor;
	uint64_t length;
	uint64_t leak_from; /* counted from when the resident set is whole */
	uint64_t leak_a_second;
	bool leaks_in_one_turn; /* as much a lap, but all at once */
	bool always_allocates;
};

static struct failure failures[LEAK_RESOURCES];

/* A third of the workloads hold up to 4 GiB, a third up to 32 MiB. Each takes its memory anew for half of the ticks. */
static uint64_t held_by_rounds(struct rng *rng, const struct scene *scene, uint64_t turn, uint64_t before)
{
	const uint64_t size_class = scene->always_allocates ? 0 : turn % 9 / 3;
	if (size_class == 2)
		return 0;
	const uint64_t largest = size_class == 0 ? 4 * GIB : 32 * MIB;
	return before <= largest && rng_one_in(rng, 2) ? before : rng_size(rng, largest / MIB) * MIB;
}

/* How long after the leak began it was found. */
static uint64_t play(const struct scene *scene, uint64_t seed)
{
	struct rng rng = { 0 };
	rng_mix(&rng, seed);
	struct leak_detector detector = { 0 };
	const uint64_t resident_whole = rng_below(&rng, MINUTE);
	const uint64_t leak_from = resident_whole + scene->leak_from + (scene->leak_from ? rng_below(&rng, MINUTE) : 0);
	uint64_t compiled = 200 * MIB;
	uint64_t compiles_left = 20;
	uint64_t held = 0;
	for (uint64_t now = 0; now < leak_from + scene->length; now += TICK + rng_below(&rng, 50 * MSEC)) {
		const uint64_t turn = now / TURN % TURNS_IN_LAP;
		if (compiles_left > 0 && rng_one_in(&rng, now < 2 * MINUTE ? 24 : 240)) {
			compiled += (15 + rng_below(&rng, 11)) * MIB;
			compiles_left--;
		}
		held = held_by_rounds(&rng, scene, turn, held);
		const uint64_t lent = turn == 2 && now > resident_whole ? rng_below(&rng, 2 * GIB) : 0;
		const uint64_t leaking = subtract_or_zero(now, leak_from);
		const uint64_t leaked = round_down(leaking, scene->leaks_in_one_turn ? TURNS_IN_LAP * TURN : 1) / MSEC *
					scene->leak_a_second / 1000;
		const uint64_t resident = 4 * GIB + smaller(now, resident_whole) * KIB;

		struct reading reading = { 0 };
		reading.of[scene->sensor] =
			known(scene->sensor == SENSOR_WORKER_DESCRIPTORS ? 20 + rng_below(&rng, 4) + leaked
									 : compiled + resident + held + leaked - lent);
		if (leak_detector_take(&detector, &reading, now, now < resident_whole, failures) > 0) {
			assert_true(now > leak_from);
			return leaking;
		}
	}
	return NEVER;
}

static void assert_found_within(struct scene scene, uint64_t limit, const char *check)
{
	scene.length = 2 * limit;
	uint64_t latest = 0;
	for (uint64_t seed = 0; seed < SEEDS; seed++)
		latest = larger(latest, play(&scene, seed));
	assert_in_range(latest, 1, limit);
	assert_string_equal(failures[0].check, check);
}

static void clean_runs_raise_no_alarm(void **state)
{
	struct scene scene = { .sensor = SENSOR_WORKER_RESIDENT_BYTES, .length = 20 * MINUTE };
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		scene.always_allocates = seed % 2;
		assert_int_equal(play(&scene, seed), NEVER);
	}
	scene.length = DAY;
	assert_int_equal(play(&scene, 0), NEVER);
	scene.sensor = SENSOR_WORKER_DESCRIPTORS;
	assert_int_equal(play(&scene, 0), NEVER);
}

static void ten_mib_a_second_shows_within_a_minute(void **state)
{
	struct scene scene = { .sensor = SENSOR_WORKER_RESIDENT_BYTES, .leak_a_second = 10 * MIB };
	assert_found_within(scene, MINUTE, "leak.memory");
	scene.leak_from = 3 * MINUTE;
	assert_found_within(scene, MINUTE, "leak.memory");
	scene.sensor = SENSOR_WORKER_DEVICE_BYTES;
	scene.leak_a_second = 200 * MIB;
	assert_found_within(scene, MINUTE, "leak.device_memory");
}

static void descriptors_show_too(void **state)
{
	assert_found_within((struct scene){ .sensor = SENSOR_WORKER_DESCRIPTORS, .leak_a_second = 1 }, MINUTE,
			    "leak.descriptors");
}

static void slower_and_uneven_leaks_show_later(void **state)
{
	struct scene scene = { .sensor = SENSOR_WORKER_RESIDENT_BYTES, .leak_a_second = 3 * MIB };
	scene.leaks_in_one_turn = true;
	assert_found_within(scene, 10 * MINUTE, "leak.memory");
	scene.leak_a_second = 200 * KIB;
	scene.length = 2 * HOUR;
	assert_in_range(play(&scene, 0), 1, 90 * MINUTE);
	scene.leak_a_second = 10 * KIB;
	scene.length = DAY;
	assert_in_range(play(&scene, 0), 1, 14 * HOUR);
}

static size_t count_alarms(uint64_t bytes_a_second, uint64_t reading_interval)
{
	struct leak_detector detector = { 0 };
	size_t alarms = 0;
	for (uint64_t now = 0; now < 20 * MINUTE; now += reading_interval) {
		const struct reading reading = { .of[SENSOR_WORKER_RESIDENT_BYTES] =
							 known(now / SECOND * bytes_a_second) };
		alarms += leak_detector_take(&detector, &reading, now, false, failures);
	}
	return alarms;
}

static void one_leak_is_reported_once(void **state)
{
	assert_int_equal(count_alarms(10 * MIB, TICK), 1);
	assert_contains(failures[0].message, "resident memory keeps growing: by 360.0 MiB in 36");
}

static void gaps_do_not_make_slow_growth_fast(void **state)
{
	assert_int_equal(count_alarms(MIB, MINUTE), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(clean_runs_raise_no_alarm), cmocka_unit_test(ten_mib_a_second_shows_within_a_minute),
		cmocka_unit_test(descriptors_show_too),      cmocka_unit_test(slower_and_uneven_leaks_show_later),
		cmocka_unit_test(one_leak_is_reported_once), cmocka_unit_test(gaps_do_not_make_slow_growth_fast)
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
