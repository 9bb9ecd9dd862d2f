#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/json_util.h"
#include "base/text.h"
#include "model/run.h"
#include "store/database.h"

int store_find(struct store *store, enum store_mark mark, uint64_t *id, struct error *error)
{
	static const char *const queries[] = {
		[NEWEST_RUN] = "SELECT max(id) FROM runs",
		[NEWEST_FAILED_RUN] = "SELECT max(id) FROM (SELECT max(id) AS id FROM runs WHERE verdict = 'fail' "
				      "UNION ALL SELECT max(last_failed_run) FROM devices)",
		[NEWEST_UNENDED_RUN] = "SELECT max(id) FROM runs WHERE state IN ('running', 'paused')",
	};
	return database_number(store, queries[mark], 0, id, error);
}

int store_require_run(struct store *store, uint64_t id, struct error *error)
{
	uint64_t found = 0;
	const int r = database_number(store, "SELECT id FROM runs WHERE id = ?1", id, &found, error);
	return r == 0 && !found ? error_set(error, -ENOENT, "there is no run %" PRIu64, id) : r;
}

/* Queries give id and document, and may use `after` as ?1 and the run's id as ?2. */
static const char one_run[] = "SELECT id, document FROM runs WHERE id = ?2";
static const char one_checkpoint[] = "SELECT run, document FROM checkpoints WHERE run = ?2";
static const char carried_failures[] =
	"SELECT id, document FROM failures WHERE run = ?2 AND id IN " IDS_CARRIED_BY("?2") " ORDER BY id";
static const struct {
	const char *name;
	const char *query;
} lists[] = {
	[LIST_RUNS] = { "runs", "SELECT id, document FROM runs WHERE id < ?1 ORDER BY id DESC" },
	[LIST_FAILURES] = { "failures", "SELECT id, document FROM failures WHERE run = ?2 AND id > ?1 ORDER BY id" },
	[LIST_SAMPLES] = { "samples", "SELECT id, document FROM samples WHERE run = ?2 AND id > ?1 ORDER BY id" },
};

/* Returns whether it has room for more. */
typedef bool row_visitor(void *context, uint64_t index, const char *document);

/* `next` gets the last id visited if more rows follow it, else 0. */
static int visit_rows(struct store *store, const char *sql, uint64_t run_id, struct page page, row_visitor *visit,
		      void *context, uint64_t *next, struct error *error)
{
	sqlite3_stmt *statement = NULL;
	if (database_prepare(store, sql, &statement, error) < 0)
		return -EIO;
	sqlite3_bind_int64(statement, 1, (sqlite3_int64)smaller(page.after, INT64_MAX));
	if (sqlite3_bind_parameter_count(statement) > 1)
		sqlite3_bind_int64(statement, 2, (sqlite3_int64)run_id);

	uint64_t last_id = 0;
	bool has_room = true;
	int status = sqlite3_step(statement);
	for (uint64_t index = 0; status == SQLITE_ROW && index < page.limit && has_room; index++) {
		const char *document = (const char *)sqlite3_column_text(statement, 1);
		last_id = (uint64_t)sqlite3_column_int64(statement, 0);
		has_room = visit(context, index, document ? document : "null");
		status = sqlite3_step(statement);
	}
	*next = status == SQLITE_ROW ? last_id : 0;
	const int r = status == SQLITE_ROW || status == SQLITE_DONE ? 0 : database_error(store, error);
	sqlite3_finalize(statement);
	return r;
}

static bool parse_into_array(void *array, uint64_t index, const char *document)
{
	json_t *parsed = json_loads(document, 0, NULL);
	json_array_append_new(array, parsed ? parsed : json_null());
	return true;
}

static int load(struct store *store, const char *sql, uint64_t run_id, uint64_t limit, json_t *documents,
		struct error *error)
{
	uint64_t next = 0;
	const int r = visit_rows(store, sql, run_id, (struct page){ .limit = limit }, parse_into_array, documents,
				 &next, error);
	for (size_t i = 0; i < json_array_size(documents) && r == 0; i++)
		if (!json_is_object(json_array_get(documents, i)))
			return error_set(error, -EIO, "run %" PRIu64 " is damaged in the store %s", run_id,
					 store->path);
	return r;
}

int store_load_run(struct store *store, uint64_t id, json_t **run, struct error *error)
{
	json_auto_t *found = json_array();
	json_auto_t *failures = json_array();
	const int r = store_require_run(store, id, error);
	if (r < 0)
		return r;
	if (load(store, one_run, id, 1, found, error) < 0 ||
	    load(store, carried_failures, id, FAILURES_IN_RUN, failures, error) < 0)
		return -EIO;
	if (member_count(json_array_get(found, 0), "id") != id)
		return error_set(error, -EIO, "run %" PRIu64 " is damaged in the store %s", id, store->path);
	*run = json_incref(json_array_get(found, 0));
	json_object_set(*run, "failures", failures);
	run_json_add_advice(*run);
	return 0;
}

int store_load_checkpoint(struct store *store, uint64_t run_id, json_t **checkpoint, struct error *error)
{
	json_auto_t *found = json_array();
	const int r = load(store, one_checkpoint, run_id, 1, found, error);
	if (r == 0)
		*checkpoint = json_incref(json_array_get(found, 0));
	return r;
}

int store_load_failures(struct store *store, uint64_t run_id, json_t *failures, struct error *error)
{
	return load(store, lists[LIST_FAILURES].query, run_id, UINT64_MAX, failures, error);
}

int store_load_history(struct store *store, json_t *devices, struct error *error)
{
	/* json_patch() drops the members that are null. */
	static const char sql[] =
		"SELECT 0, json_patch('{}', json_object('id', id, 'name', nullif(name, ''), 'runs', runs,"
		" 'tested_seconds', round(coalesce(earlier_seconds + last_seconds, 0), 3),"
		" 'failures', CAST(earlier_failures + last_failures AS INTEGER), 'last_run', last_run,"
		" 'last_verdict', last_verdict, 'last_failed_run', last_failed_run)) FROM devices ORDER BY id";
	return load(store, sql, 0, UINT64_MAX, devices, error);
}

/* Two parts of one card share a slot, so only a device that the run did not have can have taken it over. */
static bool is_superseded(const json_t *run, const json_t *device, const json_t *later_devices)
{
	FOR_EACH(later, later_devices) {
		json_auto_t *in_run = elements_with(json_object_get(run, "devices"), "id", member_text(later, "id"));
		const bool has_its_slot =
			*member_text(device, "pci") && member_is(later, "pci", member_text(device, "pci"));
		if (member_is(later, "id", member_text(device, "id")) || (has_its_slot && json_array_size(in_run) == 0))
			return true;
	}
	return false;
}

int store_load_earlier_devices(struct store *store, const json_t *newest_run, json_t *devices, struct error *error)
{
	static const char sql[] =
		"SELECT last_run, json_object('run', last_run, 'devices', json_group_array(devices.id))"
		" FROM devices JOIN runs ON runs.id = last_run WHERE last_run < ?2 AND json_valid(runs.document)"
		" AND last_run >= " NEWEST_FULL_RUN " GROUP BY last_run ORDER BY last_run DESC";
	json_auto_t *last_runs = json_array();
	json_auto_t *later_devices = json_array();
	json_array_extend(later_devices, json_object_get(newest_run, "devices"));
	if (load(store, sql, member_count(newest_run, "id"), UINT64_MAX, last_runs, error) < 0)
		return -EIO;
	FOR_EACH(last_run, last_runs) {
		json_auto_t *run = NULL;
		if (store_load_run(store, member_count(last_run, "run"), &run, error) < 0)
			return -EIO;
		FOR_EACH(device, json_object_get(run, "devices")) {
			member_set_count(device, "run", member_count(run, "id"));
			if (array_has_text(json_object_get(last_run, "devices"), member_text(device, "id")) &&
			    !is_superseded(run, device, later_devices))
				json_array_append(devices, device);
		}
		json_array_extend(later_devices, json_object_get(run, "devices"));
	}
	return 0;
}

int store_load_plot_samples(struct store *store, uint64_t run_id, json_t *samples, struct error *error)
{
	char sql[256];
	uint64_t newest = 0;
	uint64_t kept = 0;
	int at_full_rate = 2 * SAMPLES_AT_FULL_RATE;
	int r = database_number(store, "SELECT max(tick) FROM samples WHERE run = ?1", run_id, &newest, error);
	while (r == 0 && (at_full_rate > SAMPLES_AT_FULL_RATE || kept > MAX_PLOT_SAMPLES)) {
		at_full_rate /= 2;
		TEXT_FORMAT(sql, "SELECT count(DISTINCT tick) FROM samples WHERE run = ?1 AND NOT " IS_THINNED_OUT,
			    at_full_rate, newest);
		r = database_number(store, sql, run_id, &kept, error);
	}
	TEXT_FORMAT(sql, "SELECT id, document FROM samples WHERE run = ?2 AND NOT " IS_THINNED_OUT " ORDER BY id",
		    at_full_rate, newest);
	return r < 0 ? r : load(store, sql, run_id, UINT64_MAX, samples, error);
}

struct page_writer {
	struct store *store;
	enum store_list list;
	FILE *out;
};

/* A run's action follows from its records, which a page leaves out. NULL if the document cannot be read. */
static json_t *with_advice(const struct page_writer *writer, const char *document)
{
	json_auto_t *stored = json_loads(document, 0, NULL);
	json_t *run = NULL;
	if (writer->list == LIST_FAILURES) {
		json_auto_t *page = json_pack("{s[O]}", "failures", stored);
		run_json_add_advice(page);
		return json_incref(stored);
	}
	store_load_run(writer->store, member_count(stored, "id"), &run, &(struct error){ "" });
	json_object_del(run, "failures");
	return run;
}

/* Pages go out as stored, unparsed, which keeps a long one quick and small in memory; but 0.2.0 stored no actions. */
static bool write_element(void *context, uint64_t index, const char *document)
{
	const struct page_writer *writer = context;
	const bool lacks_action = writer->list != LIST_SAMPLES && !strstr(document, "\"action\":");
	json_auto_t *advised = lacks_action ? with_advice(writer, document) : NULL;
	char *text = advised ? json_dumps(advised, JSON_COMPACT | JSON_OUTPUT_FLAGS) : NULL;
	fprintf(writer->out, "%s\n%s", index ? "," : "", text ? text : document);
	free(text);
	return (uint64_t)ftell(writer->out) < MAX_PAGE_BYTES;
}

int store_write_page(struct store *store, enum store_list list, uint64_t run_id, struct page page, FILE *out,
		     struct error *error)
{
	if (list == LIST_RUNS && page.after == 0)
		page.after = UINT64_MAX;
	uint64_t next = 0;
	fprintf(out, "{\"%s\": [", lists[list].name);
	const int r = visit_rows(store, lists[list].query, run_id, page, write_element,
				 &(struct page_writer){ store, list, out }, &next, error);
	if (next)
		fprintf(out, "], \"next\": %" PRIu64 "}\n", next);
	else
		fputs("], \"next\": null}\n", out);
	return r;
}
