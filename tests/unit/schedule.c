#include "worker/schedule.h"

#include "unit.h"

static const struct workload on_resident = { .name = "resident", .covers_resident = true };
static const struct workload in_pool = { .name = "pool" };
static const struct workload alone = { .name = "alone", .runs_alone = true };
static const struct memory_kind kinds[2];
static struct schedule schedule;
static struct task task;

static int start_two_workloads(void **state)
{
	schedule_init(&schedule, 10);
	schedule_add(&schedule, &on_resident, &kinds[0], 2);
	schedule_add(&schedule, &on_resident, &kinds[1], 1);
	schedule_add(&schedule, &in_pool, &kinds[0], 1);
	schedule_start(&schedule, HOUR, EMPHASIS_EVEN);
	return 0;
}

static const struct workload *next(uint64_t now, uint32_t thread)
{
	return schedule_next(&schedule, now, thread, false, &task) == SCHEDULE_WORK ? task.workload : NULL;
}

static void workloads_take_turns_and_then_mix(void **state)
{
	/* However late it gets, a turn first gives all its kinds a round. */
	for (uint32_t thread = 0; thread < 3; thread++)
		assert_ptr_equal(next(thread * SECOND, thread), &on_resident);
	assert_ptr_equal(task.kind, &kinds[1]);
	assert_int_equal(task.round, 10);

	assert_ptr_equal(next(3 * SECOND, 0), &in_pool);
	assert_ptr_equal(next(3 * SECOND, 1), &in_pool);
	assert_int_equal(task.round, 11);
	assert_int_not_equal(task.own_turn, 0);

	const struct workload *first = next(4 * SECOND, 0);
	assert_ptr_not_equal(next(4 * SECOND, 1), first);
	assert_int_equal(task.own_turn, 0);
}

static void overtime_lasts_until_every_pair_has_had_a_round(void **state)
{
	uint32_t rounds = 0;
	uint32_t parts = 0;
	for (; next(HOUR, 0); parts++)
		rounds += schedule_finish(&schedule, &task, true);
	assert_int_equal(parts, 4);
	assert_int_equal(rounds, 3);
}

static void suspect_gets_every_other_second_for_a_while(void **state)
{
	schedule_favour(&schedule, "pool", 0);
	assert_ptr_equal(next(0, 0), &in_pool);
	assert_int_not_equal(task.own_turn, 0);
	assert_ptr_equal(next(SECOND, 0), &on_resident);
	assert_ptr_equal(next(2 * SECOND, 0), &on_resident);
}

static void failed_run_owes_each_pair_one_try(void **state)
{
	uint32_t parts = 0;
	for (; schedule_next(&schedule, HOUR, 0, true, &task) == SCHEDULE_WORK; parts++)
		schedule_finish(&schedule, &task, false);
	assert_int_equal(parts, 4);
}

static void one_thread_runs_a_lone_workload_while_the_others_go_on(void **state)
{
	schedule_init(&schedule, 0);
	schedule_add(&schedule, &alone, &kinds[0], 1);
	schedule_add(&schedule, &alone, &kinds[1], 1);
	schedule_add(&schedule, &in_pool, &kinds[0], 1);
	schedule_start(&schedule, HOUR, EMPHASIS_EVEN);
	assert_ptr_equal(next(0, 0), &alone);
	struct task lone = task;
	for (uint64_t now = 0; now < MINUTE; now += 10 * MSEC) {
		assert_ptr_equal(next(now, 1), &in_pool);
		assert_int_equal(task.own_turn, 0);
		schedule_finish(&schedule, &task, true);
	}
	assert_int_equal(schedule_next(&schedule, HOUR, 1, false, &task), SCHEDULE_WAIT);

	schedule_finish(&schedule, &lone, true);
	assert_ptr_equal(next(MINUTE, 0), &alone);
	assert_ptr_equal(task.kind, &kinds[1]);
	schedule_finish(&schedule, &task, true);
	assert_int_equal(schedule_next(&schedule, HOUR, 1, false, &task), SCHEDULE_OVER);
}

static void lone_workload_waits_while_there_is_a_suspect(void **state)
{
	schedule_init(&schedule, 0);
	schedule_add(&schedule, &in_pool, &kinds[0], 1);
	schedule_add(&schedule, &alone, &kinds[0], 1);
	schedule_start(&schedule, HOUR, EMPHASIS_EVEN);
	uint64_t now = 0;
	for (; now < 20 * SECOND; now += 10 * MSEC) {
		schedule_favour(&schedule, "pool", now);
		assert_ptr_equal(next(now, 0), &in_pool);
		schedule_finish(&schedule, &task, true);
	}
	for (; next(now, 0) != &alone; now += 10 * MSEC)
		assert_true(now < 30 * SECOND);
}

/* On a busy card a slow sample is common, and each would otherwise cost the lone workload a whole lap. */
static void lone_workload_makes_up_the_turn_that_a_suspect_took(void **state)
{
	schedule_init(&schedule, 0);
	schedule_add(&schedule, &alone, &kinds[0], 1);
	schedule_add(&schedule, &on_resident, &kinds[0], 1);
	schedule_add(&schedule, &in_pool, &kinds[0], 1);
	schedule_start(&schedule, HOUR, EMPHASIS_MEMORY);
	schedule_favour(&schedule, "pool", SECOND);
	uint32_t rounds = 0;
	for (uint64_t now = SECOND; now < 10 * SECOND; now += 10 * MSEC) {
		rounds += next(now, 0) == &alone;
		schedule_finish(&schedule, &task, true);
		assert_int_equal(rounds, now >= 3 * SECOND);
	}
}

static uint64_t percent_on_resident(enum emphasis emphasis)
{
	schedule_init(&schedule, 0);
	schedule_add(&schedule, &on_resident, &kinds[0], 1);
	static const struct workload others[13];
	for (size_t i = 0; i < COUNT_OF(others); i++)
		schedule_add(&schedule, &others[i], &kinds[0], 1);
	schedule_start(&schedule, 0, emphasis);
	uint64_t count = 0;
	for (uint64_t now = 0; now < HOUR; now += 100 * MSEC)
		count += next(now, 0) == &on_resident;
	return count * 100 / (HOUR / (100 * MSEC));
}

static void emphasis_sets_the_resident_sets_share_of_the_time(void **state)
{
	assert_in_range(percent_on_resident(EMPHASIS_API), 11, 14);
	assert_in_range(percent_on_resident(EMPHASIS_EVEN), 48, 52);
	assert_in_range(percent_on_resident(EMPHASIS_MEMORY), 86, 89);
}

static const struct workload measured = { .name = "measured", .covers_resident = true, .alone_usec = 300 * MSEC };
static const struct workload steady_heat = { .name = "heat", .sets_power = true };
static const struct workload pulsing_heat = { .name = "pulse", .sets_power = true, .is_unsteady = true };

static bool rests(void)
{
	return schedule.background == BACKGROUND_RESTS;
}

static void start_with_background(const struct workload *first, const struct workload *second)
{
	schedule_init(&schedule, 0);
	schedule_add(&schedule, first, &kinds[0], 1);
	schedule_add(&schedule, second, &kinds[0], 1);
	schedule.has_background = true;
	schedule_start(&schedule, 0, EMPHASIS_EVEN);
}

static void measurements_are_alone_and_ever_rarer(void **state)
{
	start_with_background(&measured, &in_pool);
	uint64_t alone_usec = 0;
	for (uint64_t now = 0; now < 10 * MINUTE; now += 10 * MSEC) {
		const struct workload *workload = next(now, 0);
		assert_int_equal(rests(), task.is_alone);
		assert_true(workload == &measured || !task.is_alone);
		assert_int_equal(schedule.background == BACKGROUND_IN_BOTH_CONTEXTS,
				 workload == &in_pool || !task.own_turn);
		schedule_finish(&schedule, &task, true);
		alone_usec += task.is_alone ? 10 * MSEC : 0;
	}
	/* At 0, 30, 60, 120, 240 and 480 s. */
	assert_int_equal(alone_usec, 6 * measured.alone_usec);
}

static void measurement_waits_for_the_last_round_of_the_turn_before(void **state)
{
	start_with_background(&in_pool, &measured);
	assert_ptr_equal(next(0, 0), &in_pool);
	struct task straggler = task;
	for (uint64_t now = 100 * MSEC; now < 5 * SECOND; now += SECOND)
		assert_int_equal(schedule_next(&schedule, now, 1, false, &task), SCHEDULE_WAIT);
	schedule_finish(&schedule, &straggler, true);
	assert_ptr_equal(next(5 * SECOND, 0), &measured);
	assert_true(task.is_alone);

	/* Neither the turn nor the rest of the background load ends under it. */
	struct task long_round = task;
	assert_ptr_equal(next(MINUTE / 2, 1), &measured);
	assert_true(rests());
	schedule_finish(&schedule, &long_round, true);
	assert_true(long_round.is_alone);
}

static void round_that_another_workload_joins_was_not_alone(void **state)
{
	start_with_background(&measured, &in_pool);
	schedule.has_background = false;
	assert_ptr_equal(next(0, 0), &measured);
	struct task joined = task;
	assert_true(joined.is_alone);
	assert_ptr_equal(next(SECOND, 1), &in_pool);
	schedule_finish(&schedule, &joined, true);
	assert_false(joined.is_alone);
}

static void background_load_rests_for_heat_and_pulse(void **state)
{
	start_with_background(&steady_heat, &pulsing_heat);
	for (uint64_t now = 0; now < 10 * SECOND; now += 10 * MSEC) {
		next(now, 0);
		assert_int_equal(rests(), task.own_turn != 0);
		schedule_finish(&schedule, &task, true);
	}

	/* Beside a long round of another workload, it helps the steady heat only. */
	start_with_background(&alone, &steady_heat);
	next(0, 0);
	assert_ptr_equal(next(0, 1), &steady_heat);
	assert_false(rests());
	start_with_background(&alone, &pulsing_heat);
	next(0, 0);
	assert_ptr_equal(next(0, 1), &pulsing_heat);
	assert_true(rests());
}

static void first_workload_runs_during_setup_and_the_laps_keep_their_share(void **state)
{
	schedule.has_background = true;
	schedule.is_in_setup = true;
	for (uint64_t now = 0; now < 2 * HOUR; now += MINUTE) {
		assert_ptr_equal(next(now, 0), &on_resident);
		assert_int_equal(task.own_turn, 0);
		schedule_finish(&schedule, &task, true);
	}
	schedule_end_setup(&schedule, 2 * HOUR);
	uint64_t now = 2 * HOUR;
	for (; next(now, 0); now += SECOND)
		schedule_finish(&schedule, &task, true);
	assert_int_equal(now, 2 * HOUR + 48 * MINUTE);
}

static void moved_chunk_is_a_part_of_its_new_kind(void **state)
{
	schedule_move_chunk(&schedule, &kinds[0], &kinds[1]);
	const struct memory_kind *due[] = { &kinds[0], &kinds[1], &kinds[1] };
	for (uint32_t i = 0; i < COUNT_OF(due); i++) {
		assert_ptr_equal(next(0, 0), &on_resident);
		assert_ptr_equal(task.kind, due[i]);
		assert_int_equal(task.part, i == 2);
		assert_int_equal(schedule_finish(&schedule, &task, true), i != 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(workloads_take_turns_and_then_mix, start_two_workloads),
		cmocka_unit_test_setup(overtime_lasts_until_every_pair_has_had_a_round, start_two_workloads),
		cmocka_unit_test_setup(failed_run_owes_each_pair_one_try, start_two_workloads),
		cmocka_unit_test_setup(suspect_gets_every_other_second_for_a_while, start_two_workloads),
		cmocka_unit_test(one_thread_runs_a_lone_workload_while_the_others_go_on),
		cmocka_unit_test(lone_workload_waits_while_there_is_a_suspect),
		cmocka_unit_test(lone_workload_makes_up_the_turn_that_a_suspect_took),
		cmocka_unit_test(emphasis_sets_the_resident_sets_share_of_the_time),
		cmocka_unit_test(measurements_are_alone_and_ever_rarer),
		cmocka_unit_test(measurement_waits_for_the_last_round_of_the_turn_before),
		cmocka_unit_test(round_that_another_workload_joins_was_not_alone),
		cmocka_unit_test(background_load_rests_for_heat_and_pulse),
		cmocka_unit_test_setup(first_workload_runs_during_setup_and_the_laps_keep_their_share,
				       start_two_workloads),
		cmocka_unit_test_setup(moved_chunk_is_a_part_of_its_new_kind, start_two_workloads),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
