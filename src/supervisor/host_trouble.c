#include "supervisor/host_trouble.h"

#include <limits.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

#include "base/file.h"
#include "base/text.h"
#include "supervisor/worker_output.h"

#define ADDRESS_SPACE_CAUSE "the host limits the address space (ulimit -v)"
#define NO_MEMORY                                                                                                      \
	"(out of|not enough) memory|bad_alloc|Cannot allocate memory|CL_OUT_OF_HOST_MEMORY|failed to map segment"
/* A compiler that has failed may have removed the files that filled the disk. */
#define NEARLY_FULL (64 * MIB)
/* A new thread takes about so much address space, for its stack and its heap. */
#define ADDRESS_SPACE_MARGIN (128 * MIB)

enum {
	NO_RESOURCE = -1
};

/* What drivers, compilers and linkers say when they hit a limit. A row with a resource counts only if that is limited.
 */
static const struct {
	const char *pattern;
	int resource;
	const char *cause;
} symptoms[] = {
	{ "File too large|File size limit exceeded", RLIMIT_FSIZE, "the host limits the size of files (ulimit -f)" },
	{ NO_MEMORY, RLIMIT_AS, ADDRESS_SPACE_CAUSE },
	{ NO_MEMORY, RLIMIT_DATA, "the host limits the data segment (ulimit -d)" },
	{ "Too many open files", RLIMIT_NOFILE, "the host limits open files (ulimit -n)" },
	{ "CPU time limit exceeded", RLIMIT_CPU, "the host limits processor time (ulimit -t)" },
	{ "(thread|spawn|fork|what\\(\\)).*Resource temporarily unavailable", NO_RESOURCE,
	  "the host would not start a thread or a process (ulimit -u, ulimit -v, or the cgroup's pids.max)" },
	{ "Disk quota exceeded", NO_RESOURCE, "the user's disk quota is used up" },
};

static rlim_t limit_of(int resource)
{
	struct rlimit limit;
	return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

static bool is_said(const char *pattern, const struct host_evidence *evidence, const struct failure *failure)
{
	regex_t regex;
	if (regcomp(&regex, pattern, REG_EXTENDED | REG_ICASE | REG_NEWLINE | REG_NOSUB) != 0)
		return false;
	bool found = regexec(&regex, evidence->recent_output, 0, NULL, 0) == 0 ||
		     regexec(&regex, failure->message, 0, NULL, 0) == 0;
	for (size_t i = 0; i < SLOT_COUNT; i++) {
		const struct activity *slot = &evidence->heartbeat->slots[i];
		found |= slot->shortage && clock_usec() < slot->shortage_usec + RECENT_TROUBLE &&
			 regexec(&regex, strerror(slot->shortage), 0, NULL, 0) == 0;
	}
	regfree(&regex);
	return found;
}

static const char *first_set(const char *first, const char *second)
{
	return first && *first ? first : second;
}

/* Of the folders in which drivers' compilers write. */
static const char *find_full_folder(uint64_t needed_bytes)
{
	const char *const folders[] = {
		first_set(getenv("POCL_CACHE_DIR"), first_set(getenv("XDG_CACHE_HOME"), getenv("HOME"))),
		first_set(getenv("TMPDIR"), "/tmp"),
	};
	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		struct statvfs disk;
		if (folders[i] && statvfs(folders[i], &disk) == 0 &&
		    (disk.f_bavail * disk.f_frsize < needed_bytes || (disk.f_files > 0 && disk.f_favail == 0)))
			return folders[i];
	}
	return NULL;
}

uint64_t host_oom_kills(void)
{
	static const char key[] = "\noom_kill ";
	char path[PATH_MAX];
	char *text = NULL;
	TEXT_FORMAT(path, "%s/proc/vmstat", first_set(getenv("SVMSOAK_HOST_ROOT"), ""));
	const char *line = file_read_text(path, 64 * KIB, &text, &(struct error){ "" }) == 0 ? strstr(text, key) : NULL;
	const uint64_t kills = line ? strtoull(line + strlen(key), NULL, 10) : 0;
	free(text);
	return kills;
}

static const char *find_limit(const struct host_evidence *evidence, const struct failure *failure)
{
	if (evidence->got_sigkill && host_oom_kills() > evidence->oom_kills_at_start)
		return "the host, or svmsoak's cgroup, ran out of memory";
	/* The kernel counts processor time more coarsely than /proc shows it. */
	if (evidence->got_sigkill && evidence->cpu_seconds + 1 >= limit_of(RLIMIT_CPU))
		return "the host limits processor time (ulimit -t)";
	/* Drivers that cannot allocate crash without a word, or deadlock. No other limit explains a hang. */
	if (evidence->address_space + ADDRESS_SPACE_MARGIN > limit_of(RLIMIT_AS))
		return ADDRESS_SPACE_CAUSE;
	if (failure->category == CLASS_HANG)
		return NULL;
	/* The loader drops a driver that it cannot map without a word, and a soak needs more room than a listing. */
	if (strcmp(failure->check, "device.listed") == 0)
		return evidence->device_was_found || limit_of(RLIMIT_AS) == RLIM_INFINITY ? NULL : ADDRESS_SPACE_CAUSE;
	for (size_t i = 0; i < COUNT_OF(symptoms); i++)
		if ((symptoms[i].resource == NO_RESOURCE || limit_of(symptoms[i].resource) != RLIM_INFINITY) &&
		    is_said(symptoms[i].pattern, evidence, failure))
			return symptoms[i].cause;
	return NULL;
}

bool host_trouble_explain(const struct host_evidence *evidence, struct failure *failure)
{
	/* No limit explains wrong data. */
	if (failure->category != CLASS_CRASH && failure->category != CLASS_HANG &&
	    strncmp(failure->check, "cl", 2) != 0 && strcmp(failure->check, "device.listed") != 0)
		return false;
	const char *limit = find_limit(evidence, failure);
	const char *folder = NULL;
	if (failure->category != CLASS_HANG && is_said("No space left on device", evidence, failure))
		folder = find_full_folder(NEARLY_FULL);
	else if (strcmp(failure->check, "clBuildProgram") == 0) /* some compilers do not say why */
		folder = find_full_folder(MIB);

	char message[SENTENCE_SIZE];
	TEXT_COPY(message, failure->message);
	if (limit)
		TEXT_FORMAT(failure->message, "%s: %s", limit, message);
	else if (folder)
		TEXT_FORMAT(failure->message, "the disk of %s is full: %s", folder, message);
	return limit || folder;
}
