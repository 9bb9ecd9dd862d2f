#include "model/verdict.h"

#include "base/json_util.h"
#include "base/text.h"
#include "config/options.h"
#include "supervisor/device_selection.h"
#include "unit.h"

static struct run *run;

/* Each test takes one piece of evidence away from a run that passes. */
static int make_passing_run(void **state)
{
	struct settings settings;
	settings_init(&settings, false);
	run = run_new(&settings.plan);
	json_auto_t *offers = json_pack("[{ssss}{ssss}{ssssss}]", "name", "sweep", "kind", "coarse", "name", "fill",
					"kind", "coarse", "name", "fill", "kind", "fine", "reason", "no fine grain");
	struct run_device *device =
		run_add_device(run, &(struct device){ .id = "card", .type = "gpu", .has_svm = true }, offers);
	device->pairs[0].counters = device->pairs[1].counters = (struct counters){ .rounds = 1, .bytes_verified = 1 };
	device->tested_usec = settings.plan.duration_usec;
	device->all_verified = true;
	run->has_ended = true;
	return verdict_of_run(run, NULL) == VERDICT_PASS ? 0 : -1;
}

static int free_run(void **state)
{
	run_free(run);
	return 0;
}

static void assert_verdict(enum verdict verdict, const char *reason)
{
	json_auto_t *reasons = json_array();
	assert_int_equal(verdict_of_run(run, reasons), verdict);
	assert_contains(element_text(reasons, 0), reason);
}

static void add_failure(const char *check)
{
	struct failure failure = failure_make(check, "message");
	TEXT_COPY(failure.device, "card");
	TEXT_COPY(failure.workload, "fill");
	TEXT_COPY(failure.kind, "coarse");
	run_add_failure(run, &failure);
}

static void failure_counts_from_the_moment_it_is_made(void **state)
{
	run->has_ended = false;
	assert_verdict(VERDICT_PENDING, "");
	for (int i = 0; i < 8; i++)
		add_failure("fill.range");
	assert_verdict(VERDICT_FAIL, "GPU 0: 8 miscompares in fill on coarse memory");
	assert_int_equal(run->failure_count, RECORDS_PER_CHECK);
}

static void count_never_wraps_to_zero(void **state)
{
	struct failure failure = failure_make("fill.range", "message");
	TEXT_COPY(failure.device, "card");
	failure.count = UINT64_C(1) << 32;
	run_add_failure(run, &failure);
	assert_verdict(VERDICT_FAIL, "4294967296 miscompares");
	failure.count = UINT64_C(1) << 62;
	for (int i = 0; i < 8; i++)
		run_add_failure(run, &failure);
	assert_verdict(VERDICT_FAIL, "18446744073709551615 miscompares");
	assert_int_equal(run->devices[0].failures, UINT64_MAX);
}

static void warning_fails_only_a_strict_run(void **state)
{
	add_failure("event.type");
	assert_verdict(VERDICT_PASS, "");
	run->plan.strict = true;
	assert_verdict(VERDICT_FAIL, "strict");
}

static void a_moment_short(void **state)
{
	run->devices[0].tested_usec--;
	assert_verdict(VERDICT_INCOMPLETE, "of the 60s asked");
	run->plan.duration_usec = 0;
	assert_verdict(VERDICT_PASS, "");
}

static void pair_without_verified_work(void **state)
{
	run->devices[0].pairs[1].counters.bytes_verified = 0;
	assert_verdict(VERDICT_INCOMPLETE, "fill on coarse");
	run->devices[0].pairs[0].counters.rounds = 0;
	assert_verdict(VERDICT_INCOMPLETE, "nothing was tested");
}

static void last_data_unverified(void **state)
{
	run->devices[0].all_verified = false;
	assert_verdict(VERDICT_INCOMPLETE, "not verified");
}

static void named_kind_that_cannot_run(void **state)
{
	TEXT_COPY(run->plan.kinds.names[0], "fine");
	assert_verdict(VERDICT_INCOMPLETE, "no fine grain");
}

static void no_device(void **state)
{
	run->device_count = 0;
	const enum verdict verdict = verdict_of_run(run, NULL);
	run->device_count = 1;
	assert_int_equal(verdict, VERDICT_INCOMPLETE);
}

static void card_on_two_platforms_is_tested_once(void **state)
{
	json_auto_t *inventory =
		json_pack("{s[{ssssssss}{ssssssss}{ssssssss}]}", "devices", "id", "a", "type", "gpu", "pci",
			  "0000:3b:00.0", "platform", "one", "id", "b", "type", "gpu", "pci", "0000:3b:00.0",
			  "platform", "two", "id", "c", "type", "gpu", "pci", "0000:5e:00.0", "platform", "two");
	device_selection_apply(run, inventory);
	assert_int_equal(run->device_count, 3);
	assert_string_equal(run->devices[2].device.id, "c");
	assert_true(device_matches(&run->devices[2].device, "5e:00.0"));
	assert_true(device_matches(&run->devices[2].device, "00000000:5e:00.0"));
	assert_false(device_matches(&run->devices[2].device, "3b:00.0"));
}

#define verdict_test(test) cmocka_unit_test_setup_teardown(test, make_passing_run, free_run)

int main(void)
{
	const struct CMUnitTest tests[] = { verdict_test(failure_counts_from_the_moment_it_is_made),
					    verdict_test(count_never_wraps_to_zero),
					    verdict_test(warning_fails_only_a_strict_run),
					    verdict_test(a_moment_short),
					    verdict_test(pair_without_verified_work),
					    verdict_test(last_data_unverified),
					    verdict_test(named_kind_that_cannot_run),
					    verdict_test(no_device),
					    verdict_test(card_on_two_platforms_is_tested_once) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
