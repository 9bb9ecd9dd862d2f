#include "store/database.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json_util.h"
#include "config/options.h"
#include "model/verdict.h"
#include "supervisor/recorder.h"
#include "unit.h"

static struct store *store;
static struct error error;

static void run_keeps_its_first_hundred_records_and_the_store_all(void **state)
{
	json_auto_t *run = json_pack("{sissssss}", "id", 7, "state", "ended", "verdict", "fail", "label",
				     "'); DROP TABLE runs; --");
	json_auto_t *failures = json_array();
	for (int id = 1; id <= 150; id++)
		json_array_append_new(failures, json_pack("{si}", "id", id));
	assert_int_equal(store_open("deep/state", &store, &error), 0);
	assert_int_equal(store_save(store, &(struct store_change){ .run = run, .failures = failures }, &error), 0);
	store_close(store);

	json_auto_t *loaded = NULL;
	json_auto_t *all = json_array();
	assert_int_equal(store_open("deep/state", &store, &error), 0);
	assert_int_equal(store_load_run(store, 7, &loaded, &error), 0);
	assert_string_equal(member_text(loaded, "label"), member_text(run, "label"));
	assert_int_equal(json_array_size(json_object_get(loaded, "failures")), 100);
	assert_int_equal(store_load_failures(store, 7, all, &error), 0);
	assert_int_equal(json_array_size(all), 150);
	assert_int_equal(store_load_run(store, 8, &loaded, &error), -ENOENT);
	store_close(store);
}

static void assert_refused_after(const char *sql, const char *cause)
{
	assert_int_equal(store_open(".", &store, &error), 0);
	assert_int_equal(database_execute(store, sql, &error), 0);
	store_close(store);
	assert_true(store_open(".", &store, &error) < 0);
	assert_contains(error.message, cause);
}

static void newer_store_is_refused(void **state)
{
	assert_refused_after("PRAGMA user_version = 99", "schema version 99");
}

static void foreign_database_is_refused(void **state)
{
	assert_refused_after("PRAGMA application_id = 0", "not a store of svmsoak's");
}

static void damaged_store_is_named_and_left_alone(void **state)
{
	static const char junk[] = "These are somebody's notes, and no database at all.";
	write_file("svmsoak.db", junk);
	assert_true(store_open(".", &store, &error) < 0);
	assert_contains(error.message, "./svmsoak.db");
	struct stat status;
	assert_int_equal(stat("svmsoak.db", &status), 0);
	assert_int_equal(status.st_size, strlen(junk));
}

static void run_that_cannot_be_stored_says_so_and_is_tried_again(void **state)
{
	struct settings settings;
	settings_init(&settings, false);
	struct run *run = run_new(&settings.plan);
	struct recorder recorder = { 0 };
	assert_int_equal(loop_open(&recorder.loop, &error), 0);
	assert_int_equal(store_open(NULL, &recorder.store, &error), 0);
	assert_int_equal(recorder_begin(&recorder, run, &error), 0);
	assert_int_equal(database_execute(recorder.store, "PRAGMA query_only = ON", &error), 0);
	recorder_end(&recorder);

	json_auto_t *reasons = json_array();
	assert_int_equal(verdict_of_run(run, reasons), VERDICT_INCOMPLETE);
	assert_contains(element_text(reasons, 0), "not stored");

	assert_int_equal(database_execute(recorder.store, "PRAGMA query_only = OFF", &error), 0);
	assert_true(recorder_is_failing(&recorder));
	for (int turn = 0; turn < 3 && recorder_is_failing(&recorder); turn++)
		assert_true(sd_event_run(recorder.loop, MINUTE) > 0);
	assert_false(recorder_is_failing(&recorder));
	uint64_t unended = 1;
	assert_int_equal(store_find(recorder.store, NEWEST_UNENDED_RUN, &unended, &error), 0);
	assert_int_equal(unended, 0);
	recorder_clear(&recorder);
	store_close(recorder.store);
	sd_event_unref(recorder.loop);
}

static void loss_on_a_read_only_disk_is_known_after_a_restart(void **state)
{
	json_auto_t *run = json_pack("{sissss}", "id", 1, "state", "running", "verdict", "fail");
	const struct store_change change = { .run = run };
	setenv("RUNTIME_DIRECTORY", ".", true);
	assert_int_equal(store_open("state", &store, &error), 0);
	assert_int_equal(database_execute(store, "PRAGMA query_only = ON", &error), 0);
	close(store->in_step);
	store->in_step = open("state/in-step", O_RDONLY | O_CLOEXEC);
	assert_true(store_save(store, &change, &error) < 0);
	store_close(store);

	assert_int_equal(store_open("./state", &store, &error), 0);
	assert_true(store_is_behind(store));
	assert_int_equal(store_save(store, &change, &error), 0);
	store_close(store);

	assert_int_equal(store_open("state", &store, &error), 0);
	assert_false(store_is_behind(store));
	store_close(store);
}

int main(void)
{
	const struct CMUnitTest tests[] = { scratch_test(run_keeps_its_first_hundred_records_and_the_store_all),
					    scratch_test(loss_on_a_read_only_disk_is_known_after_a_restart),
					    scratch_test(newer_store_is_refused),
					    scratch_test(foreign_database_is_refused),
					    scratch_test(damaged_store_is_named_and_left_alone),
					    cmocka_unit_test(run_that_cannot_be_stored_says_so_and_is_tried_again) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
