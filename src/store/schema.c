#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "store/database.h"

#define APPLICATION_ID 0x53564D53 /* "SVMS" */
/* Reading all of a larger store would hold up the start. Damage in the rest of it is found when that is read. */
#define MAX_CHECKED_WHOLE (64 * MIB)

/* clang-format off */
/* Entry n takes a store from schema version n to n + 1. Released entries never change. */
static const char *const migrations[] = {
	"CREATE TABLE runs (id INTEGER PRIMARY KEY, state TEXT NOT NULL, verdict TEXT NOT NULL, document TEXT NOT NULL);"
	"CREATE INDEX runs_by_state ON runs (state);"
	"CREATE INDEX runs_by_verdict ON runs (verdict);"
	"CREATE TABLE failures (run INTEGER NOT NULL REFERENCES runs (id), id INTEGER NOT NULL, document TEXT NOT NULL,"
	" PRIMARY KEY (run, id));",

	"CREATE TABLE checkpoints (run INTEGER PRIMARY KEY REFERENCES runs (id), document TEXT NOT NULL);"
	"CREATE TABLE samples (run INTEGER NOT NULL REFERENCES runs (id), id INTEGER NOT NULL, tick INTEGER NOT NULL,"
	" document TEXT NOT NULL, PRIMARY KEY (run, id));"
	"CREATE TABLE devices (id TEXT PRIMARY KEY, name TEXT, runs INTEGER, earlier_seconds REAL,"
	" earlier_failures INTEGER, last_run INTEGER, last_seconds REAL, last_failures INTEGER, last_verdict TEXT,"
	" last_failed_run INTEGER);"
	"WITH visits AS ("
	" SELECT runs.id AS run, json_extract(value, '$.id') AS device, json_extract(value, '$.name') AS name,"
	"  json_extract(value, '$.tested_seconds') AS seconds, json_extract(value, '$.verdict') AS verdict,"
	"  (SELECT coalesce(sum(json_extract(document, '$.count')), 0) FROM failures"
	"    WHERE failures.run = runs.id AND json_extract(document, '$.severity') = 'failure'"
	"    AND json_extract(document, '$.device') = json_extract(value, '$.id')) AS failures"
	" FROM runs, json_each(runs.document, '$.devices')),"
	"totals AS (SELECT device, count(*) AS runs, max(run) AS last_run, sum(seconds) AS seconds,"
	" sum(failures) AS failures, max(CASE verdict WHEN 'fail' THEN run END) AS last_failed_run"
	" FROM visits GROUP BY device)"
	"INSERT INTO devices SELECT device, name, runs, totals.seconds - visits.seconds,"
	" totals.failures - visits.failures, last_run, visits.seconds, visits.failures, nullif(verdict, 'pending'),"
	" last_failed_run FROM totals JOIN visits USING (device) WHERE run = last_run;",
};
/* clang-format on */

static int check_for_damage(struct store *store, struct error *error)
{
	uint64_t bytes = 0;
	if (database_size(store, &bytes, error) < 0)
		return -EIO;
	const char *pragma = bytes <= MAX_CHECKED_WHOLE ? "PRAGMA quick_check(1)" : "PRAGMA quick_check(runs)";
	sqlite3_stmt *statement = NULL;
	int r = database_prepare(store, pragma, &statement, error);
	if (r == 0 && sqlite3_step(statement) != SQLITE_ROW)
		r = database_error(store, error);
	const char *finding = r == 0 ? (const char *)sqlite3_column_text(statement, 0) : NULL;
	if (finding && strcmp(finding, "ok") != 0)
		r = error_set(error, -EIO, "the store %s is damaged, and was left as it is: %.200s", store->path,
			      finding);
	sqlite3_finalize(statement);
	return r;
}

int schema_upgrade(struct store *store, struct error *error)
{
	uint64_t version = 0;
	uint64_t application = 0;
	uint64_t tables = 0;
	if (database_number(store, "PRAGMA user_version", 0, &version, error) < 0 ||
	    database_number(store, "PRAGMA application_id", 0, &application, error) < 0 ||
	    database_number(store, "SELECT count(*) FROM sqlite_master", 0, &tables, error) < 0)
		return -EIO;
	if (application != APPLICATION_ID && (tables > 0 || version > 0))
		return error_set(error, -EINVAL, "%s is not a store of svmsoak's", store->path);
	if (version > COUNT_OF(migrations))
		return error_set(error, -EINVAL,
				 "the store %s has schema version %" PRIu64 ", and this svmsoak knows only up to %zu",
				 store->path, version, COUNT_OF(migrations));

	int r = check_for_damage(store, error);
	if (r == 0)
		r = database_execute(store,
				     "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF",
				     error);
	for (; version < COUNT_OF(migrations) && r == 0; version++) {
		char *sql = sqlite3_mprintf("BEGIN; %s PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
					    migrations[version], APPLICATION_ID, (int)version + 1);
		r = sql ? database_execute(store, sql, error) : error_set(error, -ENOMEM, "out of memory");
		sqlite3_free(sql);
	}
	return r;
}
