#include "worker/compiler_space.h"

#include <stdlib.h>
#include <sys/statvfs.h>

#include "base/macros.h"

static const char *first_set(const char *first, const char *second)
{
	return first && *first ? first : second;
}

const char *compiler_full_folder(void)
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
