#include "store/database.h"

#include <errno.h>

void database_leave_untouched(struct store *store)
{
	if (store->database)
		sqlite3_db_config(store->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
}

int database_error(struct store *store, struct error *error)
{
	const int code = sqlite3_errcode(store->database);
	if (code != SQLITE_CORRUPT && code != SQLITE_NOTADB)
		return error_set(error, -EIO, "cannot use the store %s: %s", store->path,
				 sqlite3_errmsg(store->database));
	error_format(error, "the store %s is damaged, and was left as it is: %s", store->path,
		     sqlite3_errmsg(store->database));
	store->damaged = true;
	database_leave_untouched(store);
	return -EIO;
}

int database_execute(struct store *store, const char *sql, struct error *error)
{
	return sqlite3_exec(store->database, sql, NULL, NULL, NULL) == SQLITE_OK ? 0 : database_error(store, error);
}

int database_prepare(struct store *store, const char *sql, sqlite3_stmt **statement, struct error *error)
{
	return sqlite3_prepare_v2(store->database, sql, -1, statement, NULL) == SQLITE_OK
		       ? 0
		       : database_error(store, error);
}

int database_finish(struct store *store, sqlite3_stmt *statement, struct error *error)
{
	const int r = sqlite3_step(statement) == SQLITE_DONE ? 0 : database_error(store, error);
	sqlite3_finalize(statement);
	return r;
}

int database_number(struct store *store, const char *sql, uint64_t parameter, uint64_t *number, struct error *error)
{
	sqlite3_stmt *statement = NULL;
	if (database_prepare(store, sql, &statement, error) < 0)
		return -EIO;
	if (sqlite3_bind_parameter_count(statement) > 0)
		sqlite3_bind_int64(statement, 1, (sqlite3_int64)parameter);
	const int status = sqlite3_step(statement);
	*number = status == SQLITE_ROW ? (uint64_t)sqlite3_column_int64(statement, 0) : 0;
	const int r = status == SQLITE_ROW || status == SQLITE_DONE ? 0 : database_error(store, error);
	sqlite3_finalize(statement);
	return r;
}

int database_end_transaction(struct store *store, int result, struct error *error)
{
	const int r = result < 0 ? result : database_execute(store, "COMMIT", error);
	if (r < 0)
		sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
	return r;
}

int database_size(struct store *store, uint64_t *bytes, struct error *error)
{
	return database_number(store, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size", 0,
			       bytes, error);
}
