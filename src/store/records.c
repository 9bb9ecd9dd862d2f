#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "model/json_util.h"
#include "model/run.h"
#include "store/database.h"

/* The statement's parameters are the run's id, the document's id, the document, its state and its verdict. */
static int put(struct store *store, const char *sql, uint64_t run_id, const json_t *document, struct error *error)
{
	sqlite3_stmt *statement = NULL;
	if (sqlite3_prepare_v2(store->database, sql, -1, &statement, NULL) != SQLITE_OK)
		return database_error(store, error);
	sqlite3_bind_int64(statement, 1, (sqlite3_int64)run_id);
	sqlite3_bind_int64(statement, 2, (sqlite3_int64)member_count(document, "id"));
	sqlite3_bind_text(statement, 3, json_dumps(document, JSON_COMPACT | JSON_OUTPUT_FLAGS), -1, free);
	if (sqlite3_bind_parameter_count(statement) > 3) {
		sqlite3_bind_text(statement, 4, member_text(document, "state"), -1, SQLITE_STATIC);
		sqlite3_bind_text(statement, 5, member_text(document, "verdict"), -1, SQLITE_STATIC);
	}
	const int r = sqlite3_step(statement) == SQLITE_DONE ? 0 : database_error(store, error);
	sqlite3_finalize(statement);
	return r;
}

int store_save(struct store *store, const json_t *run, const json_t *failures, struct error *error)
{
	const uint64_t id = member_count(run, "id");
	int r = database_execute(store, "BEGIN IMMEDIATE", error);
	if (r == 0)
		r = put(store, "REPLACE INTO runs (id, document, state, verdict) VALUES (?1, ?3, ?4, ?5)", id, run,
			error);
	for (size_t i = 0; i < json_array_size(failures) && r == 0; i++)
		r = put(store, "REPLACE INTO failures (run, id, document) VALUES (?1, ?2, ?3)", id,
			json_array_get(failures, i), error);
	if (r == 0)
		r = database_execute(store, "COMMIT", error);
	if (r < 0)
		sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
	return r;
}

int store_find(struct store *store, enum store_mark mark, uint64_t *id, struct error *error)
{
	static const char *const queries[] = {
		[NEWEST_RUN] = "SELECT max(id) FROM runs",
		[NEWEST_FAILED_RUN] = "SELECT max(id) FROM runs WHERE verdict = 'fail'",
		[NEWEST_UNENDED_RUN] = "SELECT max(id) FROM runs WHERE state = 'running'",
	};
	return database_number(store, queries[mark], 0, id, error);
}

int store_count_failures(struct store *store, uint64_t run_id, uint64_t *count, struct error *error)
{
	return database_number(store, "SELECT max(id) FROM failures WHERE run = ?1", run_id, count, error);
}

/* Queries give id and document, and may use the parameters `after`, the run's id and a limit. */
static const char one_run[] = "SELECT id, document FROM runs WHERE id = ?2 LIMIT ?3";
static const char runs_page[] = "SELECT id, document FROM runs WHERE id < ?1 ORDER BY id DESC LIMIT ?3";
static const char failures_page[] = "SELECT id, document FROM failures WHERE run = ?2 AND id > ?1 ORDER BY id LIMIT ?3";

typedef void row_visitor(void *context, uint64_t index, const char *document);

/* `next` gets the last id visited if more rows follow it, else 0. */
static int visit_rows(struct store *store, const char *sql, uint64_t run_id, struct page page, row_visitor *visit,
		      void *context, uint64_t *next, struct error *error)
{
	sqlite3_stmt *statement = NULL;
	if (sqlite3_prepare_v2(store->database, sql, -1, &statement, NULL) != SQLITE_OK)
		return database_error(store, error);
	sqlite3_bind_int64(statement, 1, (sqlite3_int64)smaller(page.after, INT64_MAX));
	sqlite3_bind_int64(statement, 2, (sqlite3_int64)run_id);
	sqlite3_bind_int64(statement, 3, (sqlite3_int64)page.limit + 1);

	uint64_t last_id = 0;
	int status = sqlite3_step(statement);
	for (uint64_t index = 0; status == SQLITE_ROW && index < page.limit; index++) {
		const char *document = (const char *)sqlite3_column_text(statement, 1);
		last_id = (uint64_t)sqlite3_column_int64(statement, 0);
		visit(context, index, document ? document : "null");
		status = sqlite3_step(statement);
	}
	*next = status == SQLITE_ROW ? last_id : 0;
	const int r = status == SQLITE_ROW || status == SQLITE_DONE ? 0 : database_error(store, error);
	sqlite3_finalize(statement);
	return r;
}

static void parse_into_array(void *array, uint64_t index, const char *document)
{
	json_t *parsed = json_loads(document, 0, NULL);
	json_array_append_new(array, parsed ? parsed : json_null());
}

int store_load_run(struct store *store, uint64_t id, json_t **run, struct error *error)
{
	json_auto_t *found = json_array();
	json_auto_t *failures = json_array();
	uint64_t next = 0;
	if (visit_rows(store, one_run, id, (struct page){ .limit = 1 }, parse_into_array, found, &next, error) < 0 ||
	    visit_rows(store, failures_page, id, (struct page){ .limit = FAILURES_IN_RUN }, parse_into_array, failures,
		       &next, error) < 0)
		return -EIO;
	if (json_array_size(found) == 0)
		return error_set(error, -ENOENT, "there is no run %" PRIu64, id);
	if (json_object_set(json_array_get(found, 0), "failures", failures) < 0 ||
	    member_count(json_array_get(found, 0), "id") != id)
		return error_set(error, -EIO, "run %" PRIu64 " is damaged in the store %s", id, store->path);
	*run = json_incref(json_array_get(found, 0));
	return 0;
}

/* Pages go out as stored, unparsed, which keeps a long one small in memory. */
static void write_element(void *out, uint64_t index, const char *document)
{
	fprintf(out, "%s\n%s", index ? "," : "", document);
}

static int write_page(struct store *store, const char *name, const char *sql, uint64_t run_id, struct page page,
		      FILE *out, struct error *error)
{
	uint64_t next = 0;
	fprintf(out, "{\"%s\": [", name);
	const int r = visit_rows(store, sql, run_id, page, write_element, out, &next, error);
	if (next)
		fprintf(out, "], \"next\": %" PRIu64 "}\n", next);
	else
		fputs("], \"next\": null}\n", out);
	return r;
}

int store_write_runs(struct store *store, struct page page, FILE *out, struct error *error)
{
	page.after = page.after ? page.after : UINT64_MAX;
	return write_page(store, "runs", runs_page, 0, page, out, error);
}

int store_write_failures(struct store *store, uint64_t run_id, struct page page, FILE *out, struct error *error)
{
	return write_page(store, "failures", failures_page, run_id, page, out, error);
}
