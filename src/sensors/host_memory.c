#include "sensors/host_memory.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "sensors/files.h"

struct cgroup_layout {
	const char *controller; /* as /proc/self/cgroup has it between colons */
	const char *mount;
	const char *limits[2];
	const char *usage;
	const char *reclaimable[2]; /* keys of memory.stat */
};

static const struct cgroup_layout layouts[] = {
	{ "::",
	  "/sys/fs/cgroup",
	  { "memory.max", "memory.high" },
	  "memory.current",
	  { "inactive_file ", "active_file " } },
	{ ":memory:",
	  "/sys/fs/cgroup/memory",
	  { "memory.limit_in_bytes", "memory.limit_in_bytes" },
	  "memory.usage_in_bytes",
	  { "total_inactive_file ", "total_active_file " } },
};

static uint64_t room_in_group(const struct cgroup_layout *layout, const char *folder)
{
	uint64_t used = read_number(folder, layout->usage, "").value;
	for (size_t i = 0; i < COUNT_OF(layout->reclaimable); i++)
		used = subtract_or_zero(used, read_number(folder, "memory.stat", layout->reclaimable[i]).value);

	uint64_t room = UINT64_MAX;
	for (size_t i = 0; i < COUNT_OF(layout->limits); i++) {
		const struct maybe limit = read_number(folder, layout->limits[i], "");
		if (limit.known)
			room = smaller(room, subtract_or_zero(limit.value, used));
	}
	return room;
}

/* The limit of every group from ours up to the mount applies. */
static uint64_t room_in_ancestors(const char *root, const struct cgroup_layout *layout, const char *group)
{
	char folder[PATH_MAX];
	TEXT_FORMAT(folder, "%s%s%s/", root, layout->mount, group);
	const char *mount_end = folder + strlen(root) + strlen(layout->mount);

	uint64_t room = UINT64_MAX;
	for (char *slash = strrchr(folder, '/'); slash && slash >= mount_end; slash = strrchr(folder, '/')) {
		*slash = '\0';
		room = smaller(room, room_in_group(layout, folder));
	}
	return room;
}

static uint64_t room_in_cgroups(const char *root)
{
	char line[PATH_MAX];
	FILE *groups = open_in(root, "proc/self/cgroup");
	if (!groups)
		return UINT64_MAX;

	uint64_t room = UINT64_MAX;
	while (fgets(line, sizeof line, groups))
		for (size_t i = 0; i < COUNT_OF(layouts); i++) {
			char *controller = strstr(line, layouts[i].controller);
			if (!controller || controller != strchr(line, ':'))
				continue;
			const uint64_t here = room_in_ancestors(root, &layouts[i],
								text_trim(controller + strlen(layouts[i].controller)));
			room = smaller(room, here);
		}
	fclose(groups);
	return room;
}

uint64_t host_memory_available(const char *root)
{
	const struct maybe estimate = read_number(root, "proc/meminfo", "MemAvailable:");
	const uint64_t available = estimate.known
					   ? estimate.value * KIB
					   : (uint64_t)sysconf(_SC_AVPHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
	return smaller(available, room_in_cgroups(root));
}

void host_memory_read_errors(const char *root, struct reading *reading)
{
	reading->of[SENSOR_HOST_ECC_CORRECTED] = read_sum(root, "sys/devices/system/edac/mc/mc*/ce_count", "");
	reading->of[SENSOR_HOST_ECC_UNCORRECTED] = read_sum(root, "sys/devices/system/edac/mc/mc*/ue_count", "");
}
