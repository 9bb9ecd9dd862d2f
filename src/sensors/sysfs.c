#include "sensors/sysfs.h"

#include <string.h>

#include "sensors/files.h"

/* Version 1.3 of amdgpu's table, the one whose throttle bits mean the same on every chip. */
struct amd_metrics {
	uint16_t size;
	uint8_t format;
	uint8_t content;
	uint8_t unused[108];
	uint64_t throttle;
};

#define AMD_POWER_BITS UINT64_C(0x000000000000ffff)
#define AMD_CURRENT_BITS UINT64_C(0x00000000ffff0000)
#define AMD_THERMAL_BITS UINT64_C(0x0000ffff00000000)

static struct maybe read_amd_throttle(const char *folder)
{
	FILE *file = open_in(folder, "gpu_metrics");
	if (!file)
		return (struct maybe){ 0 };
	struct amd_metrics metrics;
	const bool whole = fread(&metrics, sizeof metrics, 1, file) == 1;
	fclose(file);
	if (!whole || metrics.format != 1 || metrics.content != 3 || metrics.throttle == UINT64_MAX)
		return (struct maybe){ 0 };
	return known((metrics.throttle & AMD_POWER_BITS ? THROTTLE_POWER : 0) |
		     (metrics.throttle & AMD_CURRENT_BITS ? THROTTLE_CURRENT : 0) |
		     (metrics.throttle & AMD_THERMAL_BITS ? THROTTLE_THERMAL : 0));
}

static uint64_t intel_reason(const char *file_name)
{
	static const struct {
		const char *part;
		enum throttle reason;
	} reasons[] = {
		{ "_pl", THROTTLE_POWER },        { "_thermal", THROTTLE_THERMAL }, { "_ratl", THROTTLE_THERMAL },
		{ "_prochot", THROTTLE_THERMAL }, { "_tdc", THROTTLE_CURRENT },     { "_iccmax", THROTTLE_CURRENT },
	};
	for (size_t i = 0; i < COUNT_OF(reasons); i++)
		if (strstr(file_name, reasons[i].part))
			return reasons[i].reason;
	return 0;
}

static struct maybe read_intel_throttle(const char *folder)
{
	glob_t found = find_paths(folder, "{drm/card*/gt/gt0/throttle_,tile0/gt0/freq0/throttle/}reason_*");
	struct maybe bits = { 0 };
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const struct maybe active = read_number(found.gl_pathv[i], "", "");
		bits.known |= active.known;
		bits.value |= active.value ? intel_reason(basename(found.gl_pathv[i])) : 0;
	}
	globfree(&found);
	return bits;
}

/* With one file unread the sum is unknown: it would seem to fall, and then to rise with new errors. */
static struct maybe read_sum(const char *folder, const char *pattern, const char *key)
{
	glob_t found = find_paths(folder, pattern);
	struct maybe sum = { .known = found.gl_pathc > 0 };
	for (size_t i = 0; i < found.gl_pathc && sum.known; i++) {
		const struct maybe part = read_number(found.gl_pathv[i], "", key);
		sum = part.known ? known(sum.value + part.value) : part;
	}
	globfree(&found);
	return sum;
}

void sysfs_identify(const char *folder, struct identity *identity)
{
	read_text(folder, "serial_number", identity->serial, sizeof identity->serial);
	if (!*identity->serial)
		read_text(folder, "unique_id", identity->serial, sizeof identity->serial);
	read_text(folder, "vbios_version", identity->vbios, sizeof identity->vbios);
}

void sysfs_read(const char *folder, struct reading *reading)
{
	struct maybe *of = reading->of;
	if (!of[SENSOR_CORE_MHZ].known)
		of[SENSOR_CORE_MHZ] = read_sum(folder, "{drm/card*/gt_act_freq_mhz,tile0/gt0/freq0/act_freq}", "");
	const struct maybe amd_throttle = read_amd_throttle(folder);
	of[SENSOR_THROTTLE] = amd_throttle.known ? amd_throttle : read_intel_throttle(folder);
	of[SENSOR_MEMORY_USED_BYTES] = read_number(folder, "mem_info_vram_used", "");
	of[SENSOR_ECC_CORRECTED] = read_sum(folder, "ras/*_err_count", "ce:");
	of[SENSOR_ECC_UNCORRECTED] = read_sum(folder, "ras/*_err_count", "ue:");
	of[SENSOR_PCIE_REPLAYS] = read_number(folder, "pcie_replay_count", "");
}

struct maybe sysfs_free_memory(const char *folder)
{
	const struct maybe total = read_number(folder, "mem_info_vram_total", "");
	const struct maybe used = read_number(folder, "mem_info_vram_used", "");
	return (struct maybe){ total.known && used.known, subtract_or_zero(total.value, used.value) };
}
