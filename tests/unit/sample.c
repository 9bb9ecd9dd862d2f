#include "model/sample.h"

#include "base/json_util.h"
#include "unit.h"

static uint64_t rate_of_sample(struct run *run, uint64_t tested_usec, uint64_t bytes_moved)
{
	run->devices[0].tested_usec = tested_usec;
	run->devices[0].pairs[0].counters.bytes_moved = bytes_moved;
	json_auto_t *samples = samples_take(run, 0);
	return member_count(json_array_get(samples, 0), "bytes_per_second");
}

static void very_short_sample_takes_in_the_one_before(void **state)
{
	struct run *run = run_new(&(struct plan){ 0 });
	run_device_add_background(run_add_device(run, &(struct device){ .id = "card" }, NULL));
	assert_int_equal(rate_of_sample(run, 2 * SECOND, 8000), 4000);
	assert_int_equal(rate_of_sample(run, 4 * SECOND, 9800), 900);
	assert_int_equal(rate_of_sample(run, 4100 * MSEC, 10100), 1000);
	assert_int_equal(rate_of_sample(run, 4100 * MSEC, 10100), 0);
	assert_int_equal(rate_of_sample(run, 6 * SECOND, 13800), 2000);
	run_free(run);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(very_short_sample_takes_in_the_one_before) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
