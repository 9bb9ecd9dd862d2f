#include "model/known_issues.h"

#include "base/json_util.h"
#include "base/text.h"
#include "config/options.h"
#include "model/known_issue_line.h"
#include "model/verdict.h"
#include "report/known_issues_file.h"
#include "report/saved_run.h"
#include "supervisor/recorder.h"
#include "unit.h"

static struct recorder recorder;
static struct run *run;

static void assert_reads_as(const char *typed, const char *clean)
{
	struct error error = { "" };
	json_auto_t *lines = json_array();
	if (known_issue_parse(typed, 1, NULL, lines, &error) < 0)
		fail_msg("'%s' is refused: %s", typed, error.message);
	assert_string_equal(json_array_size(lines) ? known_issue_format(json_array_get(lines, 0), false).text : "",
			    clean);
}

static void test_lines_as_people_type_them(void **state)
{
	static const char *const spellings[] = {
		"fill.guard fill coarse \"Big GPU\" 5.* # why, oh why",
		"\ufeff  fill.guard\tfill   coarse 'Big GPU' 5.*#why, oh why \r",
		"fill.guard,fill,coarse,Big GPU,5.*,# why, oh why",
		"fill.guard ; fill ; coarse ; Big GPU ; 5.* ;; # why, oh why",
		"fill.guard\tfill\tcoarse\tBig GPU\t5.*\t# why, oh why",
		"\"fill.guard\",\"fill\",\"coarse\",\"Big GPU\",\"5.*\" ## why, oh why",
	};
	for (size_t i = 0; i < COUNT_OF(spellings); i++)
		assert_reads_as(spellings[i], "fill.guard fill coarse \"Big GPU\" 5.*  # why, oh why");
	assert_reads_as("skip;fill;fine;Big,\u00a0GPU;3 (a,b)", "skip fill fine \"Big, GPU\" \"3 (a,b)\"");
	assert_reads_as("Skip,fill,coarse,,5.1", "Skip fill coarse * 5.1");
	assert_reads_as("clFinish - - 'a \"b\" #2, it''s'", "clFinish - - \"a \"\"b\"\" #2, it's\"");
	static const char *const empty[] = {
		"",    " \r",  ",,,,",         "# it's",
		"; a", "// a", "\"# a, b\",,", "Check,Workload,Kind,Device,Driver version,Comment"
	};
	for (size_t i = 0; i < COUNT_OF(empty); i++)
		assert_reads_as(empty[i], "");
}

static void test_bad_lines_say_what_is_wrong(void **state)
{
	static const char *const cases[][2] = {
		{ "fill.guard fill", "the kind is missing" },
		{ "fill.guard,,coarse", "the workload is missing" },
		{ "workload,kind,check", "must be in the order" },
		{ "crash fill coarse", "unknown check 'crash'" },
		{ "card.ecc_corrected * *", "no line can excuse" },
		{ "kernel.lost * *", "no line can excuse" },
		{ "* * * NVIDIA H100", "'H100' is no driver version" },
		{ "* * * a 1 b", "'b' is a field too many" },
		{ "* * * 580.*", "put * before it" },
		{ "* * * \"a", "left open" },
		{ "* * * \"a\"b", "follows a closing quote" },
		{ "* * * \u201ca\u201d", "curly quote" },
		{ "\033[31mfill.guard fill *", "control character" },
		{ "* * * \"a\033[0m\"", "control character" },
		{ "# a\r* * *", "CR alone" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct error error = { "" };
		json_auto_t *lines = json_array();
		assert_true(known_issue_parse(cases[i][0], 1, NULL, lines, &error) < 0);
		assert_contains(error.message, cases[i][1]);
	}
}

static void test_patterns(void **state)
{
	assert_true(known_issue_pattern_matches("graphics [0x56?0]*", " Graphics [0x56a0] "));
	assert_false(known_issue_pattern_matches("Graphics [0x56a0]", "Graphics 5"));
	assert_false(known_issue_pattern_matches("7.1", "7.10"));
	assert_true(known_issue_pattern_matches("-", ""));
	assert_false(known_issue_pattern_matches("-", "fill"));
}

/* A strict run that has tested `fill` on `coarse`, and has yet to try it on `fine`. */
static void begin_run(const char *file)
{
	struct error error;
	struct settings settings;
	settings_init(&settings, false);
	settings.plan.strict = true;
	write_file("known", file);
	assert_int_equal(known_issues_file_read("known", NULL, &settings.plan.known_issues, &error), 0);
	run = run_new(&settings.plan);
	plan_release_files(&settings.plan);
	json_auto_t *offers =
		json_pack("[{ssss}{ssss}]", "name", "fill", "kind", "coarse", "name", "fill", "kind", "fine");
	struct run_device *device = run_add_device(
		run, &(struct device){ .id = "card", .name = "Big GPU", .driver = "5.1", .has_svm = true }, offers);
	device->pairs[0].counters = (struct counters){ .rounds = 1, .bytes_verified = 1 };
	device->tested_usec = settings.plan.duration_usec;
	device->all_verified = true;
	assert_int_equal(loop_open(&recorder.loop, &error), 0);
	assert_int_equal(store_open(NULL, &recorder.store, &error), 0);
	assert_int_equal(recorder_begin(&recorder, run, &error), 0);
}

static int end_run(void **state)
{
	recorder_clear(&recorder);
	store_close(recorder.store);
	sd_event_unref(recorder.loop);
	return leave_scratch_folder(state);
}

#define test_of_run(test) cmocka_unit_test_setup_teardown(test, enter_scratch_folder, end_run)

static struct failure in_fill(const char *check, const char *kind)
{
	struct failure failure = failure_make(check, "message");
	TEXT_COPY(failure.workload, "fill");
	TEXT_COPY(failure.kind, kind);
	return failure;
}

static bool is_excused(struct failure failure)
{
	return recorder_failure(&recorder, run->devices, &failure);
}

static void test_wildcard_excuses_no_hardware(void **state)
{
	begin_run("* * *");
	struct failure stuck = in_fill("fill.contents", "coarse");
	assert_true(is_excused(stuck));
	stuck.diagnosis.cause = CAUSE_STUCK_CELL;
	assert_false(is_excused(stuck));
	assert_false(is_excused(failure_make("card.ecc_uncorrected", "message")));
	assert_false(is_excused(failure_make("card.ecc_corrected", "message")));
	assert_false(is_excused(failure_make("card.lost", "message")));
	assert_int_equal(run->devices->failures, 3);
}

/* Both name one quirk, and so would be alike. */
static void test_excused_warning_does_not_stand_for_another(void **state)
{
	begin_run("query.map_flags fill coarse");
	struct failure warnings[] = { in_fill("query.map_flags", "coarse"), in_fill("query.fill_length", "coarse") };
	for (size_t i = 0; i < COUNT_OF(warnings); i++) {
		TEXT_COPY(warnings[i].known_issue, "a-quirk");
		assert_int_equal(is_excused(warnings[i]), i == 0);
		assert_int_equal(verdict_of_run(run, NULL), i == 0 ? VERDICT_PENDING : VERDICT_FAIL);
	}
}

static void test_only_a_known_failure_makes_up_for_a_round(void **state)
{
	begin_run("* fill fine");
	run->has_ended = true;
	assert_true(is_excused(in_fill("event.type", "fine")));
	assert_int_equal(verdict_of_run(run, NULL), VERDICT_INCOMPLETE);
	assert_true(is_excused(in_fill("worker.signal", "fine")));
	assert_int_equal(verdict_of_run(run, NULL), VERDICT_PASS);
}

static void test_perhaps_fixed_only_where_the_pair_ran(void **state)
{
	begin_run("* fill coarse\nfill.guard fill *\nfill.range fill coarse\nfill.range fill fine\n"
		  "fill.range * * other\nfill.range * * * 6.*\nskip copy *\nleak.memory - -");
	assert_true(is_excused(in_fill("fill.guard", "coarse")));
	for (size_t has_ended = 0; has_ended < 2; has_ended++) {
		run->has_ended = has_ended;
		json_auto_t *document = run_to_json(run);
		const json_t *fixed = json_object_get(json_object_get(document, "known_issues"), "perhaps_fixed");
		assert_int_equal(json_array_size(fixed), 2 * has_ended);
		assert_int_equal(member_count(json_array_get(fixed, 0), "line"), 3 * has_ended);
		assert_int_equal(member_count(json_array_get(fixed, 1), "line"), 8 * has_ended);
	}
}

static void break_many_checks(void)
{
	for (uint32_t i = 0; i < FAILURES_IN_RUN + 1; i++) {
		char check[NAME_SIZE];
		TEXT_FORMAT(check, "clCall%u", i);
		is_excused(in_fill(check, "coarse"));
	}
}

static void test_excused_records_push_out_no_other(void **state)
{
	begin_run("cl* * *");
	break_many_checks();
	assert_false(is_excused(in_fill("event.type", "coarse")));
	recorder_end(&recorder);
	json_auto_t *live = run_to_json_with_failures(run);
	json_auto_t *stored = NULL;
	assert_int_equal(store_load_run(recorder.store, run->id, &stored, &(struct error){ "" }), 0);
	const json_t *records = json_object_get(live, "failures");
	assert_true(json_equal(records, json_object_get(stored, "failures")));
	assert_true(saved_record_fails(live, json_array_get(records, FAILURES_IN_RUN - 1)));
	assert_false(saved_record_fails(live, json_array_get(records, 0)));
	assert_int_equal(member_count(json_object_get(stored, "known_issues"), "excused"), FAILURES_IN_RUN + 1);
}

static void test_written_file_has_the_records_that_the_run_does_not_carry(void **state)
{
	begin_run("");
	break_many_checks();
	recorder_end(&recorder);
	json_auto_t *saved = run_to_json_with_failures(run);
	FILE *file = fopen("written", "we");
	report_known_issues(saved, file);
	fclose(file);
	json_auto_t *lines = NULL;
	assert_int_equal(known_issues_file_read("written", NULL, &lines, &(struct error){ "" }), 0);
	assert_int_equal(json_array_size(lines), FAILURES_IN_RUN + 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_lines_as_people_type_them),
		cmocka_unit_test(test_bad_lines_say_what_is_wrong),
		cmocka_unit_test(test_patterns),
		test_of_run(test_wildcard_excuses_no_hardware),
		test_of_run(test_excused_warning_does_not_stand_for_another),
		test_of_run(test_only_a_known_failure_makes_up_for_a_round),
		test_of_run(test_perhaps_fixed_only_where_the_pair_ran),
		test_of_run(test_excused_records_push_out_no_other),
		test_of_run(test_written_file_has_the_records_that_the_run_does_not_carry),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
