#include "store/database.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/heap.h"
#include "base/text.h"

enum {
	BUSY_TIMEOUT_MSEC = 1000
};

/* Closing would otherwise move the log into the main file. */
static void leave_untouched(struct store *store)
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
	leave_untouched(store);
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

/* SQLite takes an empty file for a new database. Beside the mark of an earlier start, it has lost what it held. */
static int refuse_emptied(const struct store *store, struct error *error)
{
	struct stat status;
	if (loss_mark_exists(store) && stat(store->path, &status) == 0 && status.st_size == 0)
		return error_set(error, -EIO, "the store %s is damaged, and was left as it is: it is empty",
				 store->path);
	return 0;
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
	return refuse_emptied(store, error);
}

int store_open(const char *folder, struct store **result, struct error *error)
{
	struct store *store = heap_zeroed(1, sizeof *store);
	store->folder_lock = -1;
	store->in_step = -1;
	TEXT_COPY(store->path, ":memory:");

	int r = folder ? claim_folder(store, folder, error) : 0;
	if (r == 0 && sqlite3_open(store->path, &store->database) != SQLITE_OK)
		r = database_error(store, error);
	if (r == 0 && sqlite3_db_readonly(store->database, "main"))
		r = error_set(error, -EROFS, "the store %s is not writable", store->path);
	if (r == 0) {
		sqlite3_busy_timeout(store->database, BUSY_TIMEOUT_MSEC);
		r = schema_adopt(store, error);
	}
	if (r == 0 && folder)
		r = loss_mark_open(store, error);
	if (r < 0) {
		leave_untouched(store);
		store_close(store);
		return r;
	}
	*result = store;
	return 0;
}

void store_close(struct store *store)
{
	if (!store)
		return;
	sqlite3_close(store->database);
	if (store->in_step >= 0)
		close(store->in_step);
	if (store->folder_lock >= 0)
		close(store->folder_lock);
	free(store);
}
