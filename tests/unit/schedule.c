#include "worker/schedule.h"

#include "unit.h"

static struct schedule schedule;
static struct assignment assignment;

static int start_two_workloads(void **state)
{
	schedule_init(&schedule, 10);
	schedule_add(&schedule, workloads[0], memory_kinds[0], 2);
	schedule_add(&schedule, workloads[0], memory_kinds[1], 1);
	schedule_add(&schedule, workloads[1], memory_kinds[0], 1);
	schedule_start(&schedule, HOUR);
	return 0;
}

static const struct workload *next(uint64_t now, uint32_t thread)
{
	return schedule_next(&schedule, now, thread, false, &assignment) ? assignment.workload : NULL;
}

static void workloads_take_turns_and_then_mix(void **state)
{
	/* However late it gets, a turn first gives all its kinds a round. */
	for (uint32_t thread = 0; thread < 3; thread++)
		assert_ptr_equal(next(thread * SECOND, thread), workloads[0]);
	assert_ptr_equal(assignment.stage->kind, memory_kinds[1]);
	assert_int_equal(assignment.round, 10);

	assert_ptr_equal(next(3 * SECOND, 0), workloads[1]);
	assert_ptr_equal(next(3 * SECOND, 1), workloads[1]);
	assert_int_equal(assignment.round, 11);

	const struct workload *first = next(4 * SECOND, 0);
	assert_ptr_not_equal(next(4 * SECOND, 1), first);
}

static void overtime_lasts_until_every_pair_has_had_a_round(void **state)
{
	assert_false(schedule_next(&schedule, HOUR, 0, true, &assignment));
	uint32_t rounds = 0;
	uint32_t parts = 0;
	for (; next(HOUR, 0); parts++)
		rounds += schedule_verified(&schedule, &assignment);
	assert_int_equal(parts, 4);
	assert_int_equal(rounds, 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(workloads_take_turns_and_then_mix, start_two_workloads),
		cmocka_unit_test_setup(overtime_lasts_until_every_pair_has_had_a_round, start_two_workloads)
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
