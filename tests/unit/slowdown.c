#include "health/slowdown.h"

#include "harness/rng.h"
#include "unit.h"

#define TICK (250 * MSEC)
#define TURN (2 * SECOND)
#define NEVER UINT64_MAX

enum {
	SEEDS = 40,
	ALL = 17,
};

static const char *const names[ALL] = { "a", "b", "c", "d", "e", "f", "g", "h", "i",
					"j", "k", "l", "m", "n", "o", "p", "q" };
static const char *const kinds[] = { "coarse", "fine", "buffer" };

enum neighbours {
	QUIET,
	COMING_AND_GOING, /* for minutes at a time they take most of the cores */
	ALWAYS_BUSY,
};

struct scene {
	uint64_t workload_count;
	enum neighbours neighbours;
	bool is_steady;  /* else rates vary by up to twice either way from turn to turn, and some turns stall */
	bool is_erratic; /* by up to five times either way, as atomics do on PoCL */
	bool hides_scheduling;
	uint64_t length;
	uint64_t fall_from;
	uint64_t fall_length; /* 0 for no fall */
	uint64_t fall_takes;  /* to reach a fifth */
	const char *only_workload;
	const char *only_kind;
};

struct result {
	uint64_t delay;
	uint64_t alarms;
	struct failure first;
};

static double between(struct rng *rng, double low, double high)
{
	return low + (high - low) * (double)rng_below(rng, 1000) / 1000;
}

static double luck_of_turn(struct rng *rng, const struct scene *scene)
{
	if (scene->is_steady)
		return between(rng, 0.95, 1.05);
	const double factor = between(rng, 1, scene->is_erratic ? 5 : 2);
	return rng_one_in(rng, 2) ? factor : 1 / factor;
}

static double fall(const struct scene *scene, uint64_t since, const char *workload, const char *kind)
{
	if (since == 0 || since > scene->fall_length ||
	    (scene->only_workload && strcmp(workload, scene->only_workload) != 0) ||
	    (scene->only_kind && strcmp(kind, scene->only_kind) != 0))
		return 1;
	return since < scene->fall_takes ? 1 - 0.8 * (double)since / (double)scene->fall_takes : 0.2;
}

/* Four threads that always want a core, on two cores of which others leave this much. */
static void tell_scheduling(struct slowdown_detector *detector, struct reading *reading, double left, uint64_t now)
{
	const uint64_t running = (uint64_t)(left * 2 * 2 * TICK);
	reading->of[SENSOR_WORKER_RUNNING_USEC] = known(reading->of[SENSOR_WORKER_RUNNING_USEC].value + running);
	reading->of[SENSOR_WORKER_QUEUED_USEC] =
		known(reading->of[SENSOR_WORKER_QUEUED_USEC].value + 4 * 2 * TICK - running);
	slowdown_detector_take_reading(detector, reading, now);
}

struct machine {
	struct rng rng;
	double left; /* of the cores */
	double stall;
	double luck[COUNT_OF(kinds)];
};

static void change_conditions(struct machine *machine, const struct scene *scene, uint64_t now)
{
	struct rng *rng = &machine->rng;
	if (scene->neighbours == COMING_AND_GOING && rng_one_in(rng, 2 * MINUTE / TICK))
		machine->left = machine->left < 1 ? 1 : between(rng, 0.05, 0.7);
	if (now % TURN != 0)
		return;
	machine->stall = !scene->is_steady && rng_one_in(rng, 50) ? 0.1 : 1;
	for (size_t k = 0; k < COUNT_OF(kinds); k++)
		machine->luck[k] = luck_of_turn(rng, scene);
}

static struct result play(const struct scene *scene, uint64_t seed)
{
	struct machine machine = { .left = scene->neighbours == ALWAYS_BUSY ? 0.3 : 1 };
	rng_mix(&machine.rng, seed);
	struct slowdown_detector *detector = slowdown_detector_new();
	struct reading reading = { .of[SENSOR_THROTTLE] = known(THROTTLE_THERMAL) };
	struct result result = { .delay = NEVER };
	const uint64_t fall_from = scene->fall_from + rng_below(&machine.rng, (scene->workload_count + 1) * TURN);
	for (uint64_t now = 0; now < fall_from + scene->length; now += TICK) {
		change_conditions(&machine, scene, now);
		if (now % (2 * TICK) == 0 && !scene->hides_scheduling)
			tell_scheduling(detector, &reading, machine.left, now);

		uint64_t turn = now / TURN % (scene->workload_count + 1);
		const char *suspect = slowdown_detector_suspect(detector, now);
		if (*suspect && now / SECOND % 2 == 0)
			turn = (uint64_t)(suspect[0] - names[0][0]);
		/* Workloads that race the host suffer more than their share. */
		const double crowding = turn % 4 == 3 ? machine.left * machine.left : machine.left;
		for (size_t k = 0; k < COUNT_OF(kinds) && turn < scene->workload_count; k++) {
			const uint64_t busy = 1 + rng_below(&machine.rng, 2 * TICK);
			const double rate = (double)((1 + k * 9) << turn) * machine.luck[k] * machine.stall * crowding *
					    fall(scene, subtract_or_zero(now, fall_from), names[turn], kinds[k]);
			slowdown_detector_take_work(detector, names[turn], kinds[k], (uint64_t)(rate * (double)busy),
						    busy, now);
		}
		for (struct failure failure; slowdown_detector_judge(detector, now, &failure);)
			if (result.alarms++ == 0)
				result = (struct result){ subtract_or_zero(now, fall_from), 1, failure };
	}
	slowdown_detector_free(detector);
	return result;
}

static uint64_t count_alarms(struct scene scene)
{
	uint64_t alarms = 0;
	for (uint64_t seed = 0; seed < SEEDS; seed++)
		alarms += play(&scene, seed).alarms;
	return alarms;
}

static struct result assert_found_within(struct scene scene, uint64_t limit)
{
	scene.fall_length = NEVER;
	scene.length = 2 * limit;
	struct result latest = { 0 };
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		const struct result result = play(&scene, seed);
		assert_true(result.delay > 0);
		if (result.delay > latest.delay)
			latest = result;
	}
	assert_in_range(latest.delay, 1, limit);
	return latest;
}

static void clean_runs_raise_no_alarm_on_a_busy_machine(void **state)
{
	struct scene scene = { .workload_count = ALL, .neighbours = COMING_AND_GOING, .length = 20 * MINUTE };
	assert_int_equal(count_alarms(scene), 0);
	scene.workload_count = 1;
	assert_int_equal(count_alarms(scene), 0);
	scene.workload_count = 4;
	scene.is_steady = true;
	assert_int_equal(count_alarms(scene), 0);

	scene.hides_scheduling = true;
	assert_true(count_alarms(scene) > 0);
}

static void erratic_rates_raise_no_alarm(void **state)
{
	const struct scene scene = { .workload_count = 4, .is_erratic = true, .length = 20 * MINUTE };
	assert_int_equal(count_alarms(scene), 0);
}

static void lone_erratic_workload_raises_none_in_hundreds_of_runs(void **state)
{
	const struct scene scene = { .workload_count = 1, .is_erratic = true, .length = 20 * MINUTE };
	for (uint64_t seed = 0; seed < 400; seed++)
		assert_int_equal(play(&scene, seed).alarms, 0);
}

static void short_dip_is_no_slowdown(void **state)
{
	const struct scene scene = { .workload_count = 1,
				     .is_steady = true,
				     .length = 2 * MINUTE,
				     .fall_from = MINUTE,
				     .fall_length = 20 * SECOND };
	assert_int_equal(count_alarms(scene), 0);
}

static void fall_of_the_device_shows_within_a_minute(void **state)
{
	struct scene scene = { .workload_count = ALL, .fall_from = 40 * SECOND };
	assert_found_within(scene, MINUTE);
	scene.neighbours = ALWAYS_BUSY;
	scene.fall_from = 5 * MINUTE;
	const struct result result = assert_found_within(scene, MINUTE);
	assert_string_equal(result.first.workload, "");
	assert_contains(result.first.message, "throttled: thermal");
	assert_int_equal(result.alarms, 1);
}

static void fall_of_one_among_few_shows_within_a_minute(void **state)
{
	struct scene scene = { .workload_count = 1, .fall_from = 20 * SECOND, .only_workload = "a" };
	assert_found_within(scene, MINUTE);
	scene.workload_count = 3;
	scene.fall_from = MINUTE;
	const struct result result = assert_found_within(scene, MINUTE);
	assert_string_equal(result.first.workload, "a");
	scene.is_steady = true;
	scene.workload_count = 2;
	const struct result steady = assert_found_within(scene, MINUTE);
	assert_string_equal(steady.first.workload, "a");
}

static void fall_of_one_among_all_takes_a_few_of_its_turns(void **state)
{
	struct scene scene = { .workload_count = ALL, .fall_from = 4 * MINUTE, .only_workload = "e" };
	assert_found_within(scene, 2 * MINUTE);
	scene.is_steady = true;
	scene.only_kind = "fine";
	const struct result result = assert_found_within(scene, 80 * SECOND);
	assert_string_equal(result.first.workload, "e");
	assert_string_equal(result.first.kind, "fine");
}

static void gradual_fall_does_not_become_the_norm(void **state)
{
	const struct scene scene = {
		.workload_count = 1, .is_steady = true, .length = HOUR, .fall_length = NEVER, .fall_takes = HOUR
	};
	assert_in_range(play(&scene, 0).delay, 40 * MINUTE, HOUR);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(clean_runs_raise_no_alarm_on_a_busy_machine),
					    cmocka_unit_test(erratic_rates_raise_no_alarm),
					    cmocka_unit_test(lone_erratic_workload_raises_none_in_hundreds_of_runs),
					    cmocka_unit_test(short_dip_is_no_slowdown),
					    cmocka_unit_test(fall_of_the_device_shows_within_a_minute),
					    cmocka_unit_test(fall_of_one_among_few_shows_within_a_minute),
					    cmocka_unit_test(fall_of_one_among_all_takes_a_few_of_its_turns),
					    cmocka_unit_test(gradual_fall_does_not_become_the_norm) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
