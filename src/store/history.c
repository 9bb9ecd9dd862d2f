/* A device's row keeps its newest run's share apart, so that each save of that run can replace it. */
#include "base/json_util.h"
#include "store/database.h"

/* clang-format off */
static const char upsert[] =
	"INSERT INTO devices VALUES (?1, ?2, 1, 0, 0, ?3, ?4, ?5, nullif(?6, 'pending'),"
	" CASE ?6 WHEN 'fail' THEN ?3 END) "
	"ON CONFLICT (id) DO UPDATE SET name = ?2, runs = runs + (last_run < ?3),"
	" earlier_seconds = earlier_seconds + (last_run < ?3) * last_seconds,"
	" earlier_failures = earlier_failures + (last_run < ?3) * last_failures,"
	" last_run = ?3, last_seconds = ?4, last_failures = max(?5, (last_run = ?3) * last_failures),"
	" last_verdict = coalesce(excluded.last_verdict, last_verdict),"
	" last_failed_run = coalesce(excluded.last_failed_run, last_failed_run) "
	"WHERE last_run <= ?3";
/* clang-format on */

static int update_device(struct store *store, uint64_t run_id, const json_t *device, struct error *error)
{
	sqlite3_stmt *statement = NULL;
	const int r = database_prepare(store, upsert, &statement, error);
	if (r < 0)
		return r;
	sqlite3_bind_text(statement, 1, member_text(device, "id"), -1, SQLITE_STATIC);
	sqlite3_bind_text(statement, 2, member_text(device, "name"), -1, SQLITE_STATIC);
	sqlite3_bind_int64(statement, 3, (sqlite3_int64)run_id);
	sqlite3_bind_double(statement, 4, json_number_value(json_object_get(device, "tested_seconds")));
	sqlite3_bind_int64(statement, 5, (sqlite3_int64)member_count(device, "failures"));
	sqlite3_bind_text(statement, 6, member_text(device, "verdict"), -1, SQLITE_STATIC);
	return database_finish(store, statement, error);
}

int history_update(struct store *store, const json_t *run, struct error *error)
{
	const json_t *devices = json_object_get(run, "devices");
	int r = 0;
	for (size_t i = 0; i < json_array_size(devices) && r == 0; i++)
		r = update_device(store, member_count(run, "id"), json_array_get(devices, i), error);
	return r;
}
