#include <errno.h>
#include <sys/stat.h>

#include "base/json_util.h"
#include "base/text.h"
#include "store/database.h"
#include "unit.h"

static struct store *store;
static struct error error;

static json_t *make_documents(uint64_t first_id, uint64_t count)
{
	json_t *documents = json_array();
	for (uint64_t id = first_id; id < first_id + count; id++)
		json_array_append_new(documents,
				      json_pack("{sIso}", "id", (json_int_t)id, "text", json_sprintf("%400s", "")));
	return documents;
}

static void save_run(uint64_t id, const char *verdict, uint64_t record_count, uint64_t sample_count)
{
	json_auto_t *run = json_pack("{sI ss ss s[{sssssisi}] so}", "id", (json_int_t)id, "state", "ended", "verdict",
				     verdict, "devices", "id", "card", "verdict", verdict, "tested_seconds", 10,
				     "failures", (int)record_count, "text", json_sprintf("%30000s", ""));
	json_auto_t *records = make_documents(1, record_count);
	json_auto_t *samples = make_documents(1, sample_count);
	assert_int_equal(store_save(store, &(struct store_change){ run, NULL, records, samples, 0 }, &error), 0);
}

static uint64_t number_from(const char *sql)
{
	uint64_t number = 0;
	assert_int_equal(database_number(store, sql, 0, &number, &error), 0);
	return number;
}

static uint64_t bytes_on_disk(void)
{
	static const char *const names[] = { "svmsoak.db", "svmsoak.db-wal", "svmsoak.db-shm" };
	uint64_t bytes = 0;
	struct stat status;
	for (size_t i = 0; i < COUNT_OF(names); i++)
		bytes += stat(names[i], &status) == 0 ? (uint64_t)status.st_size : 0;
	return bytes;
}

static void open_store(void)
{
	assert_int_equal(store_open(".", &store, &error), 0);
	assert_int_equal(database_execute(store, "PRAGMA synchronous = OFF", &error), 0);
}

static void store_stays_below_its_limit_and_drops_failures_last(void **state)
{
	open_store();
	assert_int_equal(store_set_limit(store, MIB, &error), 0);
	save_run(1, "fail", 150, 50);
	for (uint64_t id = 2; id <= 100; id++) {
		save_run(id, "pass", 0, 50);
		assert_in_range(bytes_on_disk(), 1, MIB);
	}
	assert_int_equal(number_from("SELECT count(*) FROM failures"), 150);
	assert_int_equal(store_require_run(store, 2, &error), -ENOENT);
	assert_int_equal(store_require_run(store, 95, &error), 0);
	assert_int_equal(number_from("SELECT count(*) FROM samples WHERE run = 95"), 0);

	for (uint64_t id = 101; id <= 150; id++) {
		save_run(id, "fail", 150, 50);
		assert_in_range(bytes_on_disk(), 1, MIB);
	}
	assert_int_equal(number_from("SELECT count(*) FROM runs WHERE verdict = 'pass'"), 0);
	assert_int_equal(number_from("SELECT count(*) FROM failures WHERE run = 150"), 150);
	assert_int_equal(number_from("SELECT count(*) FROM failures WHERE run = 148"), 100);

	json_auto_t *history = json_array();
	assert_int_equal(store_load_history(store, history, &error), 0);
	assert_int_equal(member_count(json_array_get(history, 0), "runs"), 150);
	assert_int_equal(member_count(json_array_get(history, 0), "failures"), 51 * 150);
	assert_int_equal(member_usec(json_array_get(history, 0), "tested_seconds"), 1500 * SECOND);
	store_close(store);
}

static void lower_limit_shrinks_the_file(void **state)
{
	open_store();
	for (uint64_t id = 1; id <= 60; id++)
		save_run(id, "pass", 0, 0);
	assert_true(bytes_on_disk() > MIB);
	assert_int_equal(store_set_limit(store, MIB, &error), 0);
	assert_in_range(bytes_on_disk(), 1, MIB);
	assert_int_equal(store_require_run(store, 60, &error), 0);
	store_close(store);
}

static void samples_thin_with_age_and_span_the_run(void **state)
{
	assert_int_equal(store_open(NULL, &store, &error), 0);
	json_auto_t *run = json_pack("{sissss}", "id", 1, "state", "running", "verdict", "pending");
	for (uint64_t tick = 0; tick < 2048; tick++) {
		json_auto_t *samples = make_documents(tick + 1, 1);
		assert_int_equal(store_save(store, &(struct store_change){ run, NULL, NULL, samples, tick }, &error),
				 0);
	}
	assert_int_equal(number_from("SELECT count(*) FROM samples WHERE tick >= 2048 - 128"), 128);
	assert_int_equal(number_from("SELECT count(*) FROM samples WHERE tick < 1024"), 64);
	assert_int_equal(number_from("SELECT count(*) FROM samples WHERE tick < 1024 AND tick % 16 = 0"), 64);
	assert_int_equal(number_from("SELECT count(*) FROM samples"), 128 + 4 * 64);
	store_close(store);
}

static void plots_get_a_bounded_number_of_samples_that_span_the_run(void **state)
{
	assert_int_equal(store_open(NULL, &store, &error), 0);
	save_run(1, "pass", 0, 0);
	assert_int_equal(
		database_execute(
			store,
			"WITH RECURSIVE ids (id) AS (SELECT 0 UNION ALL SELECT id + 1 FROM ids WHERE id < 99999) "
			"INSERT INTO samples SELECT 1, id, id / 2, json_object('tick', id / 2) FROM ids",
			&error),
		0);
	json_auto_t *samples = json_array();
	assert_int_equal(store_load_plot_samples(store, 1, samples, &error), 0);
	assert_in_range(json_array_size(samples) / 2, MAX_PLOT_SAMPLES / 2, MAX_PLOT_SAMPLES);
	assert_int_equal(member_count(json_array_get(samples, 0), "tick"), 0);
	assert_int_equal(member_count(json_array_get(samples, json_array_size(samples) - 1), "tick"), 49999);
	store_close(store);
}

static void late_failure_is_not_dropped_for_early_warnings(void **state)
{
	open_store();
	save_run(1, "fail", 2000, 0);
	save_run(2, "pass", 0, 0);
	assert_int_equal(database_execute(store,
					  "UPDATE failures SET document = json_set(document, '$.severity', "
					  "CASE id WHEN 1500 THEN 'failure' ELSE 'warning' END)",
					  &error),
			 0);
	assert_int_equal(store_set_limit(store, MIB, &error), 0);
	assert_int_equal(number_from("SELECT count(*) FROM failures"), 100);
	assert_int_equal(number_from("SELECT max(id) FROM failures"), 1500);
	store_close(store);
}

static void page_ends_early_once_it_is_large(void **state)
{
	open_store();
	for (uint64_t id = 1; id <= 300; id++)
		save_run(id, "pass", 0, 0);
	FILE *out = tmpfile();
	assert_int_equal(store_write_page(store, LIST_RUNS, 0, (struct page){ .limit = 1000 }, out, &error), 0);
	assert_in_range(ftell(out), MAX_PAGE_BYTES, MAX_PAGE_BYTES + 32 * KIB);
	rewind(out);
	json_auto_t *page = json_loadf(out, 0, NULL);
	assert_int_equal(member_count(page, "next"), 301 - json_array_size(json_object_get(page, "runs")));
	fclose(out);
	store_close(store);
}

/* Each device is "ID:SLOT". The first has the verdict, and the others pass. */
static void save_cards(uint64_t id, const char *selector, const char *verdict, const char *const *cards)
{
	json_t *devices = json_array();
	for (const char *const *card = cards; *card; card++)
		json_array_append_new(devices, json_pack("{ss#ssss}", "id", *card, 1, "pci", *card + 2, "verdict",
							 card == cards ? verdict : "pass"));
	json_auto_t *run =
		json_pack("{sI ss ss s{s[s]} so so}", "id", (json_int_t)id, "state", "ended", "verdict", verdict,
			  "plan", "devices", selector, "devices", devices, "text", json_sprintf("%30000s", ""));
	assert_int_equal(store_save(store, &(struct store_change){ .run = run }, &error), 0);
}

#define CARDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Such as "a1 b2": each device's id and its run's. */
static void expect_earlier_devices(uint64_t newest, const char *expected)
{
	json_auto_t *run = NULL;
	json_auto_t *devices = json_array();
	assert_int_equal(store_load_run(store, newest, &run, &error), 0);
	assert_int_equal(store_load_earlier_devices(store, run, devices, &error), 0);
	char text[64] = "";
	FOR_EACH(device, devices)
		TEXT_APPEND(text, "%s%s%" PRIu64, *text ? " " : "", member_text(device, "id"),
			    member_count(device, "run"));
	assert_string_equal(text, expected);
}

static void last_result_of_each_card_outlasts_retests_of_another(void **state)
{
	open_store();
	assert_int_equal(store_set_limit(store, MIB, &error), 0);
	save_cards(1, "gpu", "fail", CARDS("a:1", "b:2", "c:3"));
	save_cards(2, "b", "pass", CARDS("b:2"));
	for (uint64_t id = 3; id <= 60; id++) {
		save_cards(id, "c", "fail", CARDS("c:3"));
		assert_in_range(bytes_on_disk(), 1, MIB);
	}
	assert_int_equal(store_require_run(store, 3, &error), -ENOENT);
	expect_earlier_devices(60, "b2 a1");
	store_close(store);
}

static void card_that_was_taken_out_is_forgotten_for_good(void **state)
{
	open_store();
	assert_int_equal(store_set_limit(store, MIB, &error), 0);
	save_cards(1, "gpu", "fail", CARDS("a:1", "b:2", "c:3", "d:3"));
	save_cards(2, "gpu", "incomplete", CARDS(NULL));
	expect_earlier_devices(2, "a1 b1 c1 d1");
	save_cards(3, "d", "pass", CARDS("d:3"));
	expect_earlier_devices(3, "a1 b1 c1");
	save_cards(4, "e", "pass", CARDS("e:1"));
	expect_earlier_devices(4, "d3 b1 c1");
	save_cards(5, "gpu", "pass", CARDS("e:1"));
	expect_earlier_devices(5, "");
	for (uint64_t id = 6; id <= 60; id++)
		save_cards(id, "e", "pass", CARDS("e:1"));
	expect_earlier_devices(60, "");
	store_close(store);
}

int main(void)
{
	const struct CMUnitTest tests[] = { scratch_test(store_stays_below_its_limit_and_drops_failures_last),
					    scratch_test(last_result_of_each_card_outlasts_retests_of_another),
					    scratch_test(card_that_was_taken_out_is_forgotten_for_good),
					    scratch_test(lower_limit_shrinks_the_file),
					    cmocka_unit_test(samples_thin_with_age_and_span_the_run),
					    cmocka_unit_test(plots_get_a_bounded_number_of_samples_that_span_the_run),
					    scratch_test(late_failure_is_not_dropped_for_early_warnings),
					    scratch_test(page_ends_early_once_it_is_large) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
