#include "sensors/process.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "sensors/files.h"

enum {
	MAX_INSPECTED_DESCRIPTORS = 256 /* a process that leaks thousands must not hold up the temperature */
};

/* One opening of a DRM device. Several descriptors may share it. */
struct drm_client {
	bool is_of_card;
	uint64_t id;
	struct maybe total_bytes;
	struct maybe legacy_bytes; /* older amdgpu has only this; newer has both */
};

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

static void add_size(struct maybe *sum, const char *text)
{
	char *unit = NULL;
	const uint64_t number = strtoull(text, &unit, 10);
	const uint64_t scale = strstr(unit, "KiB") ? KIB : 1;
	if (unit != text)
		*sum = known(sum->value + number * (strstr(unit, "MiB") ? MIB : scale));
}

static struct drm_client read_client(const char *path, const char *pci)
{
	struct drm_client client = { 0 };
	FILE *file = fopen(path, "re");
	if (!file)
		return client;
	char line[256];
	while (fgets(line, sizeof line, file)) {
		char *colon = strchr(line, ':');
		const char *value = colon ? text_trim(colon + 1) : "";
		if (starts_with(line, "drm-pdev:"))
			client.is_of_card = strcmp(value, pci) == 0;
		else if (starts_with(line, "drm-client-id:"))
			client.id = strtoull(value, NULL, 10);
		else if (starts_with(line, "drm-total-vram") || starts_with(line, "drm-total-local"))
			add_size(&client.total_bytes, value);
		else if (starts_with(line, "drm-memory-vram"))
			add_size(&client.legacy_bytes, value);
	}
	fclose(file);
	return client;
}

/* A driver opens its device early, and so has low numbers. */
static int compare_as_numbers(const void *first, const void *second)
{
	return strverscmp(*(const char *const *)first, *(const char *const *)second);
}

static struct maybe sum_device_memory(const glob_t *descriptors, const char *pci)
{
	qsort(descriptors->gl_pathv, descriptors->gl_pathc, sizeof *descriptors->gl_pathv, compare_as_numbers);
	uint64_t seen[MAX_INSPECTED_DESCRIPTORS];
	size_t seen_count = 0;
	struct maybe sum = { 0 };
	for (size_t i = 0; i < smaller(descriptors->gl_pathc, MAX_INSPECTED_DESCRIPTORS); i++) {
		const struct drm_client client = read_client(descriptors->gl_pathv[i], pci);
		const struct maybe bytes = client.total_bytes.known ? client.total_bytes : client.legacy_bytes;
		bool counts = client.is_of_card && bytes.known;
		for (size_t s = 0; s < seen_count; s++)
			counts &= seen[s] != client.id;
		if (!counts)
			continue;
		seen[seen_count++] = client.id;
		sum = known(sum.value + bytes.value);
	}
	return sum;
}

static void read_scheduling(const char *folder, struct reading *reading)
{
	glob_t threads = find_paths(folder, "task/*/schedstat");
	uint64_t running_nsec = 0;
	uint64_t queued_nsec = 0;
	for (size_t i = 0; i < threads.gl_pathc; i++) {
		char line[NAME_SIZE];
		char *rest = NULL;
		read_text(threads.gl_pathv[i], "", line, sizeof line);
		running_nsec += strtoull(line, &rest, 10);
		queued_nsec += strtoull(rest, NULL, 10);
	}
	globfree(&threads);
	if (running_nsec == 0)
		return;
	reading->of[SENSOR_WORKER_RUNNING_USEC] = known(running_nsec / 1000);
	reading->of[SENSOR_WORKER_QUEUED_USEC] = known(queued_nsec / 1000);
}

void process_read(const char *folder, const char *pci, struct reading *reading)
{
	const struct maybe resident_kib = read_number(folder, "status", "VmRSS:");
	reading->of[SENSOR_WORKER_RESIDENT_BYTES] = (struct maybe){ resident_kib.known, resident_kib.value * KIB };
	read_scheduling(folder, reading);

	glob_t descriptors = find_paths(folder, "fdinfo/*");
	if (descriptors.gl_pathc > 0) {
		reading->of[SENSOR_WORKER_DESCRIPTORS] = known(descriptors.gl_pathc);
		if (*pci)
			reading->of[SENSOR_WORKER_DEVICE_BYTES] = sum_device_memory(&descriptors, pci);
	}
	globfree(&descriptors);
}
