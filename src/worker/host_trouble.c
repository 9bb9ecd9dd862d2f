#include "worker/host_trouble.h"

#include <stdlib.h>
#include <sys/statvfs.h>

#include "worker/channel.h"
#include "worker/stats.h"

static const char *first_set(const char *first, const char *second)
{
	return first && *first ? first : second;
}

/* A driver's compiler writes files, and reports a full disk as a kernel that does not build. */
static const char *find_full_folder(void)
{
	const char *const folders[] = {
		first_set(getenv("POCL_CACHE_DIR"), first_set(getenv("XDG_CACHE_HOME"), getenv("HOME"))),
		first_set(getenv("TMPDIR"), "/tmp"),
	};
	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		struct statvfs disk;
		if (folders[i] && statvfs(folders[i], &disk) == 0 &&
		    (disk.f_bavail * disk.f_frsize < MIB || (disk.f_files > 0 && disk.f_favail == 0)))
			return folders[i];
	}
	return NULL;
}

void host_trouble_report(void *stats, const struct failure *failure)
{
	const char *folder = strcmp(failure->check, "clBuildProgram") == 0 ? find_full_folder() : NULL;
	if (folder)
		channel_send_sentence(MESSAGE_INCOMPLETE, "a kernel could not be built, and the disk of %s is full",
				      folder);
	else
		stats_add_failure(stats, failure);
}
