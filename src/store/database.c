#include "store/database.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/heap.h"
#include "base/text.h"

#define APPLICATION_ID 0x53564D53 /* "SVMS" */

/* Entry n takes a store from schema version n to n + 1. Released entries never change. */
static const char *const migrations[] = {
	"CREATE TABLE runs (id INTEGER PRIMARY KEY, state TEXT NOT NULL, verdict TEXT NOT NULL, document TEXT NOT "
	"NULL);"
	"CREATE INDEX runs_by_state ON runs (state);"
	"CREATE INDEX runs_by_verdict ON runs (verdict);"
	"CREATE TABLE failures (run INTEGER NOT NULL REFERENCES runs (id), id INTEGER NOT NULL, document TEXT NOT NULL,"
	" PRIMARY KEY (run, id));",
};

int database_error(const struct store *store, struct error *error)
{
	return error_set(error, -EIO, "cannot use the store %s: %s", store->path, sqlite3_errmsg(store->database));
}

int database_execute(struct store *store, const char *sql, struct error *error)
{
	return sqlite3_exec(store->database, sql, NULL, NULL, NULL) == SQLITE_OK ? 0 : database_error(store, error);
}

int database_number(struct store *store, const char *sql, uint64_t parameter, uint64_t *number, struct error *error)
{
	sqlite3_stmt *statement = NULL;
	if (sqlite3_prepare_v2(store->database, sql, -1, &statement, NULL) != SQLITE_OK)
		return database_error(store, error);
	if (sqlite3_bind_parameter_count(statement) > 0)
		sqlite3_bind_int64(statement, 1, (sqlite3_int64)parameter);
	const int status = sqlite3_step(statement);
	*number = status == SQLITE_ROW ? (uint64_t)sqlite3_column_int64(statement, 0) : 0;
	const int r = status == SQLITE_ROW || status == SQLITE_DONE ? 0 : database_error(store, error);
	sqlite3_finalize(statement);
	return r;
}

/* Nothing is written until the file is known to be ours, and of a version that we understand. */
static int migrate(struct store *store, struct error *error)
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

	int r = database_execute(store, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL", error);
	for (; version < COUNT_OF(migrations) && r == 0; version++) {
		char *sql = sqlite3_mprintf("BEGIN; %s PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
					    migrations[version], APPLICATION_ID, (int)version + 1);
		r = sql ? database_execute(store, sql, error) : error_set(error, -ENOMEM, "out of memory");
		sqlite3_free(sql);
	}
	return r;
}

static int claim_folder(struct store *store, const char *folder, struct error *error)
{
	if (snprintf(store->path, sizeof store->path, "%s/svmsoak.db", folder) >= (int)sizeof store->path)
		return error_set(error, -ENAMETOOLONG, "the state folder's name is too long");
	for (char *slash = strchr(store->path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (access(store->path, F_OK) < 0 && mkdir(store->path, 0750) < 0)
			return error_set(error, -EIO, "cannot make the state folder %s: %m", store->path);
		*slash = '/';
	}
	store->folder_lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (store->folder_lock < 0)
		return error_set(error, -EIO, "cannot open the state folder %s: %m", folder);
	if (flock(store->folder_lock, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
		return error_set(error, -EBUSY, "another svmsoakd is using the state folder %s", folder);
	return 0;
}

int store_open(const char *folder, struct store **result, struct error *error)
{
	struct store *store = heap_zeroed(1, sizeof *store);
	store->folder_lock = -1;
	TEXT_COPY(store->path, ":memory:");

	int r = folder ? claim_folder(store, folder, error) : 0;
	if (r == 0 && sqlite3_open(store->path, &store->database) != SQLITE_OK)
		r = database_error(store, error);
	if (r == 0 && sqlite3_db_readonly(store->database, "main"))
		r = error_set(error, -EROFS, "the store %s is not writable", store->path);
	if (r == 0)
		r = migrate(store, error);
	if (r < 0)
		store_close(store);
	else
		*result = store;
	return r;
}

void store_close(struct store *store)
{
	if (!store)
		return;
	sqlite3_close(store->database);
	if (store->folder_lock >= 0)
		close(store->folder_lock);
	free(store);
}
