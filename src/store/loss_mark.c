/* Tells a later daemon that a save failed, without needing room on the disk or, at worst, the disk at all. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "store/database.h"

#define IN_STEP_FILE "in-step"

enum {
	MAX_NAME_PART = 200
};

/* The fallback mark is on a tmpfs. A reboot loses it, but a crash under load rules out a pass anyway. */
static void name_mark_in_memory(struct store *store)
{
	char name[PATH_MAX];
	if (!realpath(store->path, name))
		TEXT_COPY(name, store->path);
	for (char *slash = strchr(name, '/'); slash; slash = strchr(slash, '/'))
		*slash = '-';
	const char *folder = getenv("RUNTIME_DIRECTORY");
	TEXT_FORMAT(store->mark_in_memory, "%s/svmsoak-behind%s", folder && *folder ? folder : "/dev/shm",
		    name + subtract_or_zero(strlen(name), MAX_NAME_PART));
}

/* Anyone may write to /dev/shm. */
static bool has_mark_in_memory(const struct store *store)
{
	struct stat status;
	return lstat(store->mark_in_memory, &status) == 0 && status.st_uid == geteuid();
}

bool loss_mark_exists(const struct store *store)
{
	return faccessat(store->folder_lock, IN_STEP_FILE, F_OK, 0) == 0;
}

int loss_mark_open(struct store *store, struct error *error)
{
	const bool is_new = !loss_mark_exists(store);
	struct stat status;
	store->in_step = openat(store->folder_lock, IN_STEP_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0640);
	if (store->in_step < 0 || (is_new && (ftruncate(store->in_step, 1) < 0 || fsync(store->in_step) < 0)) ||
	    fstat(store->in_step, &status) < 0)
		return error_set(error, -EIO, "cannot use the file " IN_STEP_FILE " beside %s: %m", store->path);
	name_mark_in_memory(store);
	store->behind = status.st_size == 0 || has_mark_in_memory(store);
	return 0;
}

/* A file's length can be changed on a full disk too, where nothing can be written, but not on a read-only one. */
static bool mark_on_disk(const struct store *store, bool behind)
{
	return ftruncate(store->in_step, !behind) == 0 && fsync(store->in_step) == 0;
}

static void mark_in_memory(const struct store *store)
{
	const int file = open(store->mark_in_memory, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (file >= 0)
		close(file);
}

void loss_mark_set(struct store *store, bool behind)
{
	if (store->in_step < 0) {
		store->behind = behind;
	} else if (behind) {
		store->behind = true;
		if (!mark_on_disk(store, true))
			mark_in_memory(store);
	} else if (store->behind && mark_on_disk(store, false)) {
		store->behind = false;
		unlink(store->mark_in_memory);
	}
}

bool store_is_behind(const struct store *store)
{
	return store->behind;
}
