#include "sensors/sysfs.h"

#include <string.h>

#include "base/text.h"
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

/* Newer kernels name a block's file aca_BLOCK. */
static struct maybe read_ras_count(const char *folder, const char *key)
{
	return read_sum(folder, "ras/{*_err_count,aca_*}", key);
}

void sysfs_identify(const char *folder, struct identity *identity)
{
	read_text(folder, "serial_number", identity->serial, sizeof identity->serial);
	if (!*identity->serial)
		read_text(folder, "unique_id", identity->serial, sizeof identity->serial);
	read_text(folder, "vbios_version", identity->vbios, sizeof identity->vbios);
	read_text(folder, "product_number", identity->part_number, sizeof identity->part_number);
	char smc[NAME_SIZE];
	read_text(folder, "fw_version/smc_fw_version", smc, sizeof smc);
	if (*smc)
		TEXT_FORMAT(identity->firmware, "SMC %s", smc);
}

void sysfs_read(const char *folder, struct reading *reading)
{
	struct maybe *of = reading->of;
	if (!of[SENSOR_CORE_MHZ].known)
		of[SENSOR_CORE_MHZ] = read_sum(folder, "{drm/card*/gt_act_freq_mhz,tile0/gt0/freq0/act_freq}", "");
	const struct maybe amd_throttle = read_amd_throttle(folder);
	of[SENSOR_THROTTLE] = amd_throttle.known ? amd_throttle : read_intel_throttle(folder);
	of[SENSOR_MEMORY_USED_BYTES] = read_number(folder, "mem_info_vram_used", "");
	of[SENSOR_ECC_CORRECTED] = read_ras_count(folder, "ce:");
	of[SENSOR_ECC_UNCORRECTED] = read_ras_count(folder, "ue:");
	of[SENSOR_ECC_DEFERRED] = read_sum(folder, "ras/{umc_err_count,aca_*}", "de:");
	of[SENSOR_BUSY_PERCENT] = read_number(folder, "gpu_busy_percent", "");
	of[SENSOR_PCIE_REPLAYS] = read_number(folder, "pcie_replay_count", "");
}

/* Each line ends in R for a page that is retired, P for one that is about to be, or F if that failed. */
static void read_bad_pages(const char *root, const char *folder, struct reading *reading)
{
	FILE *file = open_in(folder, "ras/gpu_vram_bad_pages");
	if (!file)
		return;
	uint64_t retired = 0;
	uint64_t pending = 0;
	uint64_t failed = 0;
	for (char line[NAME_SIZE]; fgets(line, sizeof line, file);) {
		retired += strstr(line, ": R") != NULL;
		pending += strstr(line, ": P") != NULL;
		failed += strstr(line, ": F") != NULL;
	}
	fclose(file);

	/* Older kernels look a page up by the wrong address, and so give F for all that they have retired. */
	char release[NAME_SIZE];
	read_text(root, "proc/sys/kernel/osrelease", release, sizeof release);
	const bool is_credible = retired + pending > 0 || strverscmp(release, "6.12") >= 0;
	reading->of[SENSOR_PAGES_RETIRED] = known(retired);
	reading->of[SENSOR_PAGES_UNCERTAIN] = known(is_credible ? 0 : failed);
	reading->of[SENSOR_REMAP_PENDING] = known(pending > 0);
	reading->of[SENSOR_REMAP_FAILED] = known(is_credible && failed > 0);
}

void sysfs_read_state(const char *root, const char *folder, struct reading *reading)
{
	read_bad_pages(root, folder, reading);
	char partitioning[NAME_SIZE];
	read_text(folder, "current_compute_partition", partitioning, sizeof partitioning);
	if (strstr(partitioning, "PX") && strcmp(partitioning, "SPX") != 0)
		reading->of[SENSOR_ACCESS] = known(ACCESS_SLICED);
	if (read_number(folder, "physfn/sriov_numvfs", "").known)
		reading->of[SENSOR_ACCESS] = known(ACCESS_VIRTUAL);
}

struct maybe sysfs_free_memory(const char *folder)
{
	const struct maybe total = read_number(folder, "mem_info_vram_total", "");
	const struct maybe used = read_number(folder, "mem_info_vram_used", "");
	return (struct maybe){ total.known && used.known, subtract_or_zero(total.value, used.value) };
}
