#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/heap.h"
#include "base/text.h"
#include "store/database.h"

enum {
	BUSY_TIMEOUT_MSEC = 1000
};

/* SQLite would take an empty file for a new database. If a daemon has run here before, the data was lost. */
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
		r = schema_upgrade(store, error);
	}
	if (r == 0 && folder)
		r = loss_mark_open(store, error);
	if (r < 0) {
		database_leave_untouched(store);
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
