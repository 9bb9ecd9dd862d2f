#include "model/verdict.h"

#include "base/json_util.h"
#include "base/text.h"
#include "config/options.h"
#include "model/checkpoint.h"
#include "store/store.h"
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

static void add_to(const char *device, struct failure failure)
{
	TEXT_COPY(failure.device, device);
	run_add_failure(run, &failure);
}

static void set_option(const char *name, const char *value)
{
	json_auto_t *options = json_pack("{ss}", name, value);
	struct error error;
	assert_int_equal(plan_from_json(&run->plan, options, &error), 0);
}

/* With one device, the run's action is the device's. */
static void assert_action(const char *action)
{
	json_auto_t *document = run_to_json(run);
	assert_string_equal(member_text(json_array_get(json_object_get(document, "devices"), 0), "action"), action);
	assert_string_equal(member_text(document, "action"), action);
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

static void named_workload_that_its_worker_skipped(void **state)
{
	struct pair *pairs = run->devices[0].pairs;
	const struct pair never_offered = pairs[2];
	pairs[2] = pairs[1];
	pairs[1] = never_offered;
	pairs[2].skipped = true;
	TEXT_COPY(pairs[2].reason, "its trial failed");
	set_option("workloads", "sweep, fill");
	assert_verdict(VERDICT_INCOMPLETE, "cannot run: its trial failed");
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

static void fail_on_fails_only_the_named_classes(void **state)
{
	set_option("fail_on", "Hardware, degraded");
	add_failure("event.type");
	add_failure("slowdown.rate");
	assert_verdict(VERDICT_PASS, "");
	add_to("card", failure_make("card.ecc_corrected", "3 errors"));
	assert_verdict(VERDICT_FAIL, "and fail_on names that class: 3 errors");
	assert_action("retest");
	set_option("fail_on", "none");
	assert_verdict(VERDICT_PASS, "");
	for (enum failure_class category = 0; category < CLASS_COUNT; category++)
		set_option("fail_on", failure_class_name(category));
}

static void decisive_error_comes_first_and_names_the_card(void **state)
{
	struct run_device *second = run_add_device(
		run, &(struct device){ .id = "b", .index = 1, .type = "gpu", .pci = "0000:5e:00.0" }, NULL);
	TEXT_COPY(second->identity.serial, "S123");
	add_to("", failure_make("worker.progress", "a hang"));
	add_to("card", failure_make("clFinish", "an error"));
	add_to("b", failure_make("device.fresh_context", "no context"));
	add_to("b", failure_make("card.ecc_uncorrected", "bad bits"));
	add_to("b", failure_make("card.remap_failed", "no spare row"));
	assert_verdict(VERDICT_FAIL, "no spare row (serial S123, PCI 0000:5e:00.0)");
	assert_verdict(VERDICT_FAIL, "GPU 1: ");
	json_auto_t *document = run_to_json(run);
	assert_string_equal(member_text(document, "action"), "replace");
	assert_string_equal(member_text(json_array_get(json_object_get(document, "devices"), 0), "action"), "retest");
	assert_int_equal(json_array_size(json_object_get(document, "reasons")), 5);
}

static void diagnosis_refines_the_action(void **state)
{
	struct failure failure = failure_make("fill.range", "message");
	add_to("card", failure);
	assert_action("retest");
	failure.diagnosis = (struct diagnosis){ CAUSE_WRONG_DATA, .summary = "one fill wrote nothing" BLAMES_DRIVER };
	add_to("card", failure);
	add_to("card", failure_make("worker.progress", "a hang"));
	assert_action("report_driver");
	failure.diagnosis = (struct diagnosis){ CAUSE_STUCK_CELL, .summary = "bit 5 stuck" };
	add_to("card", failure);
	assert_action("replace");
	assert_verdict(VERDICT_FAIL, "3 miscompares: bit 5 stuck");
}

static void action_of_a_device_that_did_not_fail(void **state)
{
	struct failure known_bug = failure_make("fill.range", "message");
	known_bug.severity = SEVERITY_WARNING;
	TEXT_COPY(known_bug.known_issue, "a-quirk");
	assert_int_equal(failure_advice(&known_bug).action, ACTION_REPORT_DRIVER);
	add_to("card", known_bug);
	add_failure("event.type");
	assert_action("none");
	run->devices[0].all_verified = false;
	assert_action("retest");
	run->devices[0].incomplete_action = ACTION_FIX_HOST;
	assert_action("fix_host");
	run->devices[0].all_verified = true;
	add_to("card", failure_make("card.pcie_replays", "replays"));
	assert_action("reseat");
}

static void setting_of_the_card_does_not_explain_wrong_data(void **state)
{
	add_to("card", failure_make("rating.power_limit", "lowered"));
	add_to("card", failure_make("card.ecc_off", "off"));
	add_to("card", failure_make("limit.fp32_per_second", "slow"));
	assert_action("fix_host");
	add_failure("fill.range");
	assert_action("retest");
	add_to("card", failure_make("card.pcie_errors", "errors"));
	assert_action("reseat");
}

static void bad_memory_of_the_host_explains_a_crash_but_no_fault_of_the_card(void **state)
{
	add_failure("worker.signal");
	add_to("", failure_make("host.memory_corrected", "message"));
	assert_action("report_driver");
	add_to("", failure_make("host.memory_uncorrected", "message"));
	assert_action("fix_host");
	add_to("card", failure_make("card.remap_failed", "message"));
	assert_action("replace");
}

static void conformance_never_crowds_out_another_warning(void **state)
{
	for (int i = 0; i < 2 * FAILURES_IN_RUN; i++) {
		struct failure failure = failure_make("event.type", "message");
		TEXT_FORMAT(failure.kind, "kind-%d", i);
		add_to("card", failure);
	}
	add_failure("slowdown.rate");
	run->id = 1;
	json_auto_t *live = run_to_json_with_failures(run);
	json_auto_t *document = run_to_json(run);
	json_auto_t *records = json_array();
	for (size_t i = 0; i < run->failure_count; i++)
		json_array_append_new(records, failure_to_json(&run->failures[i]));

	struct store *store = NULL;
	struct error error;
	json_auto_t *stored = NULL;
	assert_int_equal(store_open(NULL, &store, &error), 0);
	assert_int_equal(store_save(store, &(struct store_change){ .run = document, .failures = records }, &error), 0);
	assert_int_equal(store_load_run(store, 1, &stored, &error), 0);
	store_close(store);
	assert_true(json_equal(json_object_get(live, "failures"), json_object_get(stored, "failures")));
	assert_true(
		member_is(json_array_get(json_object_get(live, "failures"), FAILURES_IN_RUN - 1), "class", "slowdown"));
}

static void races_that_never_met_test_nothing(void **state)
{
	run->devices[0].pairs[1].counters.inconclusive = 9;
	assert_verdict(VERDICT_PASS, "");
	set_option("workloads", "sweep, fill");
	assert_verdict(VERDICT_INCOMPLETE, "never met");
	run->devices[0].pairs[1].counters.operations = 1;
	assert_verdict(VERDICT_PASS, "");
}

static void background_load_stands_in_for_no_workload(void **state)
{
	struct run_device *device = &run->devices[0];
	run_device_add_background(device);
	assert_verdict(VERDICT_PASS, "");
	device->pairs[3].counters = device->pairs[0].counters;
	set_option("kinds", BACKGROUND_KIND);
	assert_verdict(VERDICT_INCOMPLETE, "the kind buffer was asked for");
	set_option("kinds", "all");
	device->pairs[0].counters.rounds = device->pairs[1].counters.rounds = 0;
	assert_verdict(VERDICT_INCOMPLETE, "nothing was tested");
}

static void background_load_is_on_for_all_but_cpus(void **state)
{
	const struct device cpu = { .type = "cpu" };
	assert_true(plan_has_background_load(&run->plan, &run->devices[0].device));
	assert_false(plan_has_background_load(&run->plan, &cpu));
	set_option("background_load", "yes");
	assert_true(plan_has_background_load(&run->plan, &cpu));
	set_option("profile", "driver");
	assert_false(plan_has_background_load(&run->plan, &run->devices[0].device));
}

static void check_needs_no_work_but_heeds_records(void **state)
{
	run->devices[0].pair_count = 0;
	assert_verdict(VERDICT_INCOMPLETE, "nothing was tested");
	run->is_check = true;
	assert_verdict(VERDICT_PASS, "");
	add_to("card", failure_make("card.remap_failed", "no spare row"));
	assert_verdict(VERDICT_FAIL, "no spare row");
}

static void findings_outlast_a_restart(void **state)
{
	struct run_device *device = &run->devices[0];
	run->has_ended = false;
	run_device_add_background(device);
	device->pairs[3].counters.giga_operations = 7;
	device->measured.of[MEASURE_SWEEP] = known(5);
	device->incomplete_action = run->incomplete_action = ACTION_FIX_HOST;
	json_array_append_new(device->unwatched, json_pack("{ssss}", "what", "ECC", "advice", "turn it on"));
	set_option("profile", "burn-in");
	set_option("fail_on", "none");

	json_auto_t *before = run_to_json(run);
	json_auto_t *checkpoint = checkpoint_make(run);
	struct error error;
	run_free(run);
	assert_int_equal(checkpoint_restore(before, checkpoint, &run, &error), 0);
	json_auto_t *after = run_to_json(run);
	assert_true(json_equal(before, after));
	assert_int_equal(run->devices[0].measured.of[MEASURE_SWEEP].value, 5);
	assert_int_equal(run->devices[0].incomplete_action, ACTION_FIX_HOST);
	assert_int_equal(json_array_size(run->devices[0].unwatched), 1);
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
					    verdict_test(named_workload_that_its_worker_skipped),
					    verdict_test(no_device),
					    verdict_test(fail_on_fails_only_the_named_classes),
					    verdict_test(decisive_error_comes_first_and_names_the_card),
					    verdict_test(diagnosis_refines_the_action),
					    verdict_test(action_of_a_device_that_did_not_fail),
					    verdict_test(setting_of_the_card_does_not_explain_wrong_data),
					    verdict_test(
						    bad_memory_of_the_host_explains_a_crash_but_no_fault_of_the_card),
					    verdict_test(conformance_never_crowds_out_another_warning),
					    verdict_test(races_that_never_met_test_nothing),
					    verdict_test(background_load_stands_in_for_no_workload),
					    verdict_test(background_load_is_on_for_all_but_cpus),
					    verdict_test(check_needs_no_work_but_heeds_records),
					    verdict_test(findings_outlast_a_restart),
					    verdict_test(card_on_two_platforms_is_tested_once) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
