#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/json_util.h"
#include "store/database.h"

/* A device's row keeps its newest run's share apart, so that each save of that run can replace it. */
/* clang-format off */
static const char update_history[] =
	"INSERT INTO devices VALUES (:device, :name, 1, 0, 0, :run, :seconds, :failures, nullif(:verdict, 'pending'),"
	" CASE :verdict WHEN 'fail' THEN :run END) "
	"ON CONFLICT (id) DO UPDATE SET name = :name, runs = runs + (last_run < :run),"
	" earlier_seconds = earlier_seconds + (last_run < :run) * last_seconds,"
	" earlier_failures = earlier_failures + (last_run < :run) * last_failures,"
	" last_run = :run, last_seconds = :seconds, last_failures = max(:failures, (last_run = :run) * last_failures),"
	" last_verdict = coalesce(excluded.last_verdict, last_verdict),"
	" last_failed_run = coalesce(excluded.last_failed_run, last_failed_run) "
	"WHERE last_run <= :run";
/* clang-format on */

static void bind_number(sqlite3_stmt *statement, const char *name, uint64_t number)
{
	sqlite3_bind_int64(statement, sqlite3_bind_parameter_index(statement, name), (sqlite3_int64)number);
}

static void bind_text(sqlite3_stmt *statement, const char *name, const char *text)
{
	sqlite3_bind_text(statement, sqlite3_bind_parameter_index(statement, name), text, -1, SQLITE_STATIC);
}

/* The statement uses those of the parameters that it needs. */
static int put(struct store *store, const char *sql, const struct store_change *change, const json_t *document,
	       struct error *error)
{
	sqlite3_stmt *statement = NULL;
	int r = database_prepare(store, sql, &statement, error);
	if (r < 0)
		return r;
	char *text = strstr(sql, ":document") ? json_dumps(document, JSON_COMPACT | JSON_OUTPUT_FLAGS) : NULL;
	bind_number(statement, ":run", member_count(change->run, "id"));
	bind_number(statement, ":id", member_count(document, "id"));
	bind_number(statement, ":tick", change->sample_tick);
	bind_number(statement, ":failures", member_count(document, "failures"));
	sqlite3_bind_double(statement, sqlite3_bind_parameter_index(statement, ":seconds"),
			    json_number_value(json_object_get(document, "tested_seconds")));
	bind_text(statement, ":device", member_text(document, "id"));
	bind_text(statement, ":name", member_text(document, "name"));
	bind_text(statement, ":state", member_text(document, "state"));
	bind_text(statement, ":verdict", member_text(document, "verdict"));
	bind_text(statement, ":document", text);
	r = database_finish(store, statement, error);
	free(text);
	return r;
}

static int put_each(struct store *store, const char *sql, const struct store_change *change, const json_t *documents,
		    struct error *error)
{
	int r = 0;
	for (size_t i = 0; i < json_array_size(documents) && r == 0; i++)
		r = put(store, sql, change, json_array_get(documents, i), error);
	return r;
}

static int put_all(struct store *store, const struct store_change *change, struct error *error)
{
	const char *keep_checkpoint = change->checkpoint ? "REPLACE INTO checkpoints VALUES (:run, :document)"
							 : "DELETE FROM checkpoints WHERE run = :run";
	if (database_execute(store, "BEGIN IMMEDIATE", error) < 0 ||
	    put(store, "REPLACE INTO runs VALUES (:run, :state, :verdict, :document)", change, change->run, error) <
		    0 ||
	    put(store, keep_checkpoint, change, change->checkpoint, error) < 0 ||
	    put_each(store, "REPLACE INTO failures VALUES (:run, :id, :document)", change, change->failures, error) <
		    0 ||
	    put_each(store, "REPLACE INTO samples VALUES (:run, :id, :tick, :document)", change, change->samples,
		     error) < 0 ||
	    put_each(store, update_history, change, json_object_get(change->run, "devices"), error) < 0)
		return -EIO;
	if (json_array_size(change->samples) == 0)
		return 0;
	return retention_thin_samples(store, member_count(change->run, "id"), change->sample_tick, error);
}

/* SQLite would go on writing to a file that has been deleted or renamed. */
static int check_still_there(struct store *store, struct error *error)
{
	int has_moved = 0;
	sqlite3_file_control(store->database, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
	return has_moved ? error_set(error, -EIO,
				     "the store %s was removed or replaced; put it back, or restart the daemon",
				     store->path)
			 : 0;
}

int store_save(struct store *store, const struct store_change *change, struct error *error)
{
	int r = store->damaged ? error_set(error, -EIO, "the store %s is damaged, so nothing more is written to it",
					   store->path)
			       : retention_make_room(store, error);
	if (r == 0)
		r = database_end_transaction(store, put_all(store, change, error), error);
	if (r == 0)
		r = check_still_there(store, error);
	loss_mark_set(store, r < 0);
	return r;
}
