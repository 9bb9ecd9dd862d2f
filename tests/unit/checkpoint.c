#include "model/checkpoint.h"

#include "base/json_util.h"
#include "base/text.h"
#include "config/options.h"
#include "model/verdict.h"
#include "supervisor/recovery.h"
#include "supervisor/worker_session.h"
#include "unit.h"

static struct recorder recorder;
static struct error error;

static int begin_run(void **state)
{
	struct settings settings;
	settings_init(&settings, false);
	settings.plan.seed = (struct seed){ true, UINT64_MAX };
	struct run *run = run_new(&settings.plan);
	TEXT_COPY(run->boot_id, recovery_boot_id().text);
	json_auto_t *offers =
		json_pack("[{ssssss}{ssss}{ssssss}]", "name", "atomics", "kind", "fine", "mode", "relay", "name",
			  "fill", "kind", "coarse", "name", "fill", "kind", "fine", "reason", "no fine grain");
	run_add_device(run, &(struct device){ .id = "first", .type = "gpu" }, offers);
	run_add_device(run, &(struct device){ .id = "second", .type = "gpu", .index = 1 }, offers);
	recorder = (struct recorder){ 0 };
	if (loop_open(&recorder.loop, &error) < 0 || store_open(NULL, &recorder.store, &error) < 0)
		return -1;
	return recorder_begin(&recorder, run, &error);
}

static int clear_run(void **state)
{
	recorder_clear(&recorder);
	store_close(recorder.store);
	sd_event_unref(recorder.loop);
	return 0;
}

static void restart(void)
{
	assert_int_equal(recorder_save(&recorder), 0);
	recorder_clear(&recorder);
	assert_int_equal(recovery_resume(&recorder, &error), 0);
	assert_non_null(recorder.run);
}

static void run_comes_back_as_it_was(void **state)
{
	struct run_device *device = &recorder.run->devices[0];
	device->pairs[0].counters =
		(struct counters){ .rounds = 1, .bytes_verified = UINT64_C(1) << 60, .overlaps = 2 };
	device->pairs[1].set_aside = true;
	device->pairs[1].workers_killed = 2;
	TEXT_COPY(device->pairs[1].reason, "it ended the worker");
	device->phase = PHASE_PREPARING;
	device->tested_usec = 35 * DAY + 1;
	device->next_round = 77;
	recorder.run->devices[1].finished = recorder.run->devices[1].all_verified = true;
	recorder_note(device, "a note");
	recorder_incomplete(&recorder, device, "one shortfall");
	recorder_incomplete(&recorder, NULL, "another");
	struct failure failure = failure_make("fill.range", "message");
	TEXT_COPY(failure.workload, "fill");
	TEXT_COPY(failure.kind, "coarse");
	failure.offset = known(UINT64_C(5) << 32);
	for (int i = 0; i < 7; i++)
		recorder_failure(&recorder, device, &failure);
	json_auto_t *before = run_to_json_with_failures(recorder.run);
	json_auto_t *checkpoint_before = checkpoint_make(recorder.run);

	restart();
	json_auto_t *after = run_to_json_with_failures(recorder.run);
	json_auto_t *checkpoint_after = checkpoint_make(recorder.run);
	assert_int_equal(json_array_remove(json_object_get(after, "failures"), RECORDS_PER_CHECK), 0);
	assert_int_equal(json_array_remove(json_object_get(after, "findings"), 0), 0);
	assert_true(json_equal(before, after));
	assert_true(json_equal(checkpoint_before, checkpoint_after));
	assert_int_equal(recorder.run->devices[0].next_round, 77);
}

static void failure_beyond_the_first_hundred_records_still_counts(void **state)
{
	for (int i = 0; i <= FAILURES_IN_RUN; i++) {
		struct failure failure = failure_make(i < FAILURES_IN_RUN ? "event.type" : "fill.range", "message");
		TEXT_FORMAT(failure.check, "check %d", i);
		recorder_failure(&recorder, &recorder.run->devices[0], &failure);
	}
	restart();
	assert_int_equal(verdict_of_run(recorder.run, NULL), VERDICT_FAIL);
}

static void assert_store_carries(const json_t *records)
{
	json_auto_t *stored = NULL;
	assert_int_equal(recorder_save(&recorder), 0);
	assert_int_equal(store_load_run(recorder.store, recorder.run->id, &stored, &error), 0);
	assert_true(json_equal(records, json_object_get(stored, "failures")));
}

static void one_device_never_crowds_out_another(void **state)
{
	for (int i = 1; i <= 150; i++) {
		struct failure failure = failure_make("fill.range", "message");
		TEXT_FORMAT(failure.check, "check %d", i);
		recorder_failure(&recorder, &recorder.run->devices[i > 140], &failure);
	}
	json_auto_t *live = run_to_json_with_failures(recorder.run);
	const json_t *records = json_object_get(live, "failures");
	assert_int_equal(json_array_size(records), FAILURES_IN_RUN);
	assert_int_equal(member_count(json_array_get(records, 94), "id"), 95);
	assert_int_equal(member_count(json_array_get(records, 95), "id"), 141);
	assert_store_carries(records);
}

static void new_cells_get_records_up_to_a_limit(void **state)
{
	struct failure failure = failure_make("sweep.pattern", "message");
	failure.block = known(1);
	for (uint64_t i = 0; i < 200; i++) {
		failure.offset = known(i < 10 || i % 2 ? 0 : i);
		recorder_failure(&recorder, &recorder.run->devices[0], &failure);
	}
	const struct failure *records = recorder.run->failures;
	assert_int_equal(recorder.run->failure_count, CELLS_PER_CHECK);
	assert_int_equal(records[RECORDS_PER_CHECK - 1].count, 6 + 95);
	assert_int_equal(records[RECORDS_PER_CHECK].offset.value, 10);
	assert_int_equal(records[RECORDS_PER_CHECK].count, 1);
	assert_int_equal(records[CELLS_PER_CHECK - 1].count, 95 - 26);
}

static void warnings_never_crowd_out_a_failure(void **state)
{
	for (int i = 1; i <= 150; i++) {
		struct failure failure = failure_make(i % 60 ? "event.type" : "fill.range", "message");
		TEXT_FORMAT(failure.check, "check %d", i);
		recorder_failure(&recorder, &recorder.run->devices[0], &failure);
	}
	json_auto_t *live = run_to_json_with_failures(recorder.run);
	const json_t *records = json_object_get(live, "failures");
	assert_int_equal(json_array_size(records), FAILURES_IN_RUN);
	assert_int_equal(member_count(json_array_get(records, 98), "id"), 99);
	assert_int_equal(member_count(json_array_get(records, 99), "id"), 120);
	assert_store_carries(records);
}

static void broken_rule_makes_one_record_for_each_pair(void **state)
{
	struct failure failure = failure_make("event.type", "message");
	for (int i = 0; i < 14; i++) {
		TEXT_COPY(failure.kind, i % 2 ? "coarse" : "fine");
		run_add_failure(recorder.run, &failure);
	}
	assert_int_equal(recorder.run->failure_count, 2);
	assert_int_equal(recorder.run->failures[0].count, 7);
}

static const struct pair *hear_of_fill(const struct message *message)
{
	struct worker_session session = { .recorder = &recorder, .device = &recorder.run->devices[0] };
	assert_false(worker_session_take_message(&session, message));
	return run_find_pair(session.device, "fill", "coarse");
}

static void skip_outlasts_a_restart_but_not_a_round(void **state)
{
	const struct message skip = { MESSAGE_SKIP, .pair = { "fill", "coarse", "no room" } };
	hear_of_fill(&skip);
	restart();
	const struct pair *pair = hear_of_fill(&(struct message){ .type = MESSAGE_PROGRESS });
	assert_true(pair->skipped);
	assert_string_equal(pair->reason, "no room");

	struct pair_progress added = { .workload = "fill", .kind = "coarse", .counters.rounds = 1 };
	hear_of_fill(&(struct message){ MESSAGE_PROGRESS, .progress = { .added = &added, .added_count = 1 } });
	assert_false(pair->skipped);
	assert_string_equal(pair->reason, "");
	assert_false(hear_of_fill(&skip)->skipped);
	assert_contains(element_text(recorder.run->devices[0].notes, 0), "left out fill on coarse memory: no room");
}

static void crash_blames_only_the_devices_at_work(void **state)
{
	TEXT_COPY(recorder.run->boot_id, "an earlier boot");
	recorder.run->paused = true;
	recorder.run->devices[0].phase = PHASE_PAUSED;
	recorder.run->devices[1].phase = PHASE_PAUSED;
	restart();
	assert_int_equal(recorder.run->machine_crashes, 0);

	TEXT_COPY(recorder.run->boot_id, "an earlier boot");
	recorder.run->devices[0].phase = PHASE_PAUSED;
	recorder.run->devices[1].phase = PHASE_TESTING;
	restart();
	assert_int_equal(recorder.run->machine_crashes, 1);
	assert_int_equal(json_array_size(recorder.run->devices[0].incomplete_reasons), 0);
	assert_int_equal(json_array_size(recorder.run->devices[1].incomplete_reasons), 1);
}

static void million_miscompares_make_five_records(void **state)
{
	const struct failure failure = failure_make("fill.range", "message");
	for (int i = 0; i < 1000000; i++)
		run_add_failure(recorder.run, &failure);
	assert_int_equal(recorder.run->failure_count, RECORDS_PER_CHECK);
	assert_int_equal(recorder.run->groups[0].count, 1000000);
}

#define kept_run_test(test) cmocka_unit_test_setup_teardown(test, begin_run, clear_run)

int main(void)
{
	const struct CMUnitTest tests[] = { kept_run_test(run_comes_back_as_it_was),
					    kept_run_test(failure_beyond_the_first_hundred_records_still_counts),
					    kept_run_test(one_device_never_crowds_out_another),
					    kept_run_test(new_cells_get_records_up_to_a_limit),
					    kept_run_test(warnings_never_crowd_out_a_failure),
					    kept_run_test(broken_rule_makes_one_record_for_each_pair),
					    kept_run_test(skip_outlasts_a_restart_but_not_a_round),
					    kept_run_test(crash_blames_only_the_devices_at_work),
					    kept_run_test(million_miscompares_make_five_records) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
