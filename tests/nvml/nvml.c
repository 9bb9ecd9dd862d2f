/*
 * A stand-in for NVML. Each folder in NVML_CARDS is a card, and each file in it one answer, read anew on every call.
 * A missing file means "not supported", and one that holds !N makes the call fail with status N. A file `lost` makes
 * every call fail.
 * For a card that has only memory, NVML_UUID and NVML_FREE_BYTES are enough.
 *
 * It shares no header with the product, and spells out the numbers and offsets of the interface on its own.
 */
#include <glob.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

enum {
	SUCCESS = 0,
	INVALID_ARGUMENT = 2,
	NOT_SUPPORTED = 3,
	NOT_FOUND = 6,
	GPU_IS_LOST = 15,
	VERSION_MISMATCH = 25,
};

enum {
	TEXT_SIZE = 128,
	MAX_HANDLES = 64,
};

EXPORTED int nvmlInit_v2(void);
EXPORTED int nvmlDeviceGetHandleByUUID(const char *uuid, const char **card);
EXPORTED int nvmlDeviceGetHandleByPciBusId_v2(const char *pci, const char **card);
EXPORTED int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(const char *slice, const char **card);
EXPORTED int nvmlDeviceGetGspFirmwareVersion(const char *card, char text[64]);
EXPORTED int nvmlDeviceGetMemoryInfo(const char *card, uint64_t total_free_used[3]);
EXPORTED int nvmlDeviceGetMemoryInfo_v2(const char *card, uint64_t version_total_reserved_free_used[5]);
EXPORTED int nvmlDeviceGetTemperature(const char *card, uint32_t sensor, uint32_t *celsius);
EXPORTED int nvmlDeviceGetTemperatureThreshold(const char *card, uint32_t which, uint32_t *celsius);
EXPORTED int nvmlDeviceGetMarginTemperature(const char *card, uint32_t version_margin[2]);
EXPORTED int nvmlDeviceGetClockInfo(const char *card, uint32_t which, uint32_t *mhz);
EXPORTED int nvmlDeviceGetCurrentClocksThrottleReasons(const char *card, uint64_t *bits);
EXPORTED int nvmlDeviceGetTotalEccErrors(const char *card, uint32_t uncorrected, uint32_t lifetime, uint64_t *count);
EXPORTED int nvmlDeviceGetRemappedRows(const char *card, uint32_t *corrected, uint32_t *uncorrected, uint32_t *pending,
				       uint32_t *failed);
EXPORTED int nvmlDeviceGetMaxClockInfo(const char *card, uint32_t which, uint32_t *mhz);
EXPORTED int nvmlDeviceValidateInforom(const char *card);
EXPORTED int nvmlDeviceGetSramEccErrorStatus(const char *card, uint32_t words[26]);
EXPORTED int nvmlDeviceGetRepairStatus(const char *card, uint32_t version_channel_tpc[3]);
EXPORTED int nvmlDeviceGetNvLinkState(const char *card, uint32_t link, uint32_t *active);
EXPORTED int nvmlDeviceGetGpuFabricInfo(const char *card, uint32_t words[7]);
EXPORTED int nvmlDeviceGetGpuFabricInfoV(const char *card, uint32_t words[10]);
EXPORTED int nvmlDeviceGetFieldValues(const char *card, int count, uint32_t fields[][10]);
EXPORTED int nvmlDeviceGetComputeRunningProcesses_v3(const char *card, uint32_t *count, uint64_t processes[][3]);

/* A handle is the card's folder. */
static const char memory_only_card[] = "/nonexistent";

/* An empty file counts as missing: a test may be rewriting it. */
static bool read_file(const char *card, const char *name, char *text, uint32_t size)
{
	char path[PATH_MAX];
	FILE *file = snprintf(path, sizeof path, "%s/%s", card, name) < PATH_MAX ? fopen(path, "re") : NULL;
	if (!file)
		return false;
	const bool has_line = fgets(text, (int)size, file);
	fclose(file);
	if (has_line)
		text[strcspn(text, "\n")] = '\0';
	return has_line;
}

static int answer_text(const char *card, const char *name, char *text, uint32_t size)
{
	if (read_file(card, "lost", text, size))
		return GPU_IS_LOST;
	if (!read_file(card, name, text, size))
		return NOT_SUPPORTED;
	return *text == '!' ? (int)strtol(text + 1, NULL, 10) : SUCCESS;
}

static int answer_wide(const char *card, const char *name, uint64_t *value)
{
	char text[TEXT_SIZE];
	const int result = answer_text(card, name, text, sizeof text);
	if (result == SUCCESS)
		*value = strtoull(text, NULL, 0);
	return result;
}

static int answer(const char *card, const char *name, uint32_t *value)
{
	uint64_t wide = 0;
	const int result = answer_wide(card, name, &wide);
	if (result == SUCCESS)
		*value = (uint32_t)wide;
	return result;
}

static int find_card(const char *name, const char *wanted, const char **card)
{
	static char handles[MAX_HANDLES][PATH_MAX];
	static size_t handles_given;
	const char *cards = getenv("NVML_CARDS");
	char pattern[PATH_MAX];
	glob_t found;
	if (!cards || snprintf(pattern, sizeof pattern, "%s/*", cards) >= PATH_MAX || glob(pattern, 0, NULL, &found))
		return NOT_FOUND;
	int result = NOT_FOUND;
	for (size_t i = 0; i < found.gl_pathc && result != SUCCESS; i++) {
		char text[TEXT_SIZE];
		if (!read_file(found.gl_pathv[i], name, text, sizeof text) || strcmp(text, wanted) != 0)
			continue;
		char *handle = handles[handles_given++ % MAX_HANDLES];
		snprintf(handle, PATH_MAX, "%s", found.gl_pathv[i]);
		*card = handle;
		result = SUCCESS;
	}
	globfree(&found);
	return result;
}

int nvmlInit_v2(void)
{
	return SUCCESS;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, const char **card)
{
	const char *only = getenv("NVML_UUID");
	if (!only || !getenv("NVML_FREE_BYTES") || strcmp(uuid, only) != 0)
		return find_card("uuid", uuid, card);
	*card = memory_only_card;
	return SUCCESS;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *pci, const char **card)
{
	return find_card("pci", pci, card);
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(const char *slice, const char **card)
{
	char uuid[TEXT_SIZE];
	return read_file(slice, "parent_uuid", uuid, sizeof uuid) ? find_card("uuid", uuid, card) : INVALID_ARGUMENT;
}

int nvmlDeviceGetGspFirmwareVersion(const char *card, char text[64])
{
	return answer_text(card, "gsp_version", text, 64);
}

int nvmlDeviceGetMemoryInfo(const char *card, uint64_t total_free_used[3])
{
	const char *free_bytes = getenv("NVML_FREE_BYTES");
	if (card == memory_only_card && free_bytes) {
		total_free_used[1] = strtoull(free_bytes, NULL, 0);
		return SUCCESS;
	}
	answer_wide(card, "used_and_reserved_bytes", &total_free_used[2]);
	return answer_wide(card, "free_bytes", &total_free_used[1]);
}

int nvmlDeviceGetMemoryInfo_v2(const char *card, uint64_t version_total_reserved_free_used[5])
{
	uint32_t version = 0;
	memcpy(&version, version_total_reserved_free_used, sizeof version);
	return version == 0x02000028 ? answer_wide(card, "used_bytes", &version_total_reserved_free_used[4])
				     : VERSION_MISMATCH;
}

int nvmlDeviceGetTemperature(const char *card, uint32_t sensor, uint32_t *celsius)
{
	return sensor == 0 ? answer(card, "core_celsius", celsius) : INVALID_ARGUMENT;
}

int nvmlDeviceGetTemperatureThreshold(const char *card, uint32_t which, uint32_t *celsius)
{
	static const char *const names[] = { "shutdown_celsius", "slowdown_celsius", "memory_limit_celsius",
					     "core_limit_celsius" };
	return which < 4 ? answer(card, names[which], celsius) : INVALID_ARGUMENT;
}

int nvmlDeviceGetMarginTemperature(const char *card, uint32_t version_margin[2])
{
	return version_margin[0] == 0x01000008 ? answer(card, "margin_celsius", &version_margin[1]) : VERSION_MISMATCH;
}

/* clang-format off */
#define NUMBER(function, name) \
	EXPORTED int nvmlDevice##function(const char *card, uint32_t *value); \
	int nvmlDevice##function(const char *card, uint32_t *value) { return answer(card, name, value); }
#define TEXT(function, name) \
	EXPORTED int nvmlDevice##function(const char *card, char *text, uint32_t size); \
	int nvmlDevice##function(const char *card, char *text, uint32_t size) { return answer_text(card, name, text, size); }
#define MODE(function, name) \
	EXPORTED int nvmlDevice##function(const char *card, uint32_t *now, uint32_t *next); \
	int nvmlDevice##function(const char *card, uint32_t *now, uint32_t *next) { *next = 77; return answer(card, name, now); }

TEXT(GetSerial, "serial")
TEXT(GetVbiosVersion, "vbios")
TEXT(GetBoardPartNumber, "part_number")
TEXT(GetInforomImageVersion, "inforom_version")
NUMBER(GetModuleId, "module")
NUMBER(GetPowerUsage, "mean_milliwatts")
NUMBER(GetEnforcedPowerLimit, "limit_milliwatts")
NUMBER(GetPowerManagementDefaultLimit, "default_milliwatts")
NUMBER(GetPcieReplayCounter, "pcie_replays")
NUMBER(GetCurrPcieLinkGeneration, "pcie_generation")
NUMBER(GetCurrPcieLinkWidth, "pcie_width")
NUMBER(GetMaxPcieLinkGeneration, "pcie_max_generation")
NUMBER(GetMaxPcieLinkWidth, "pcie_max_width")
NUMBER(GetMemoryBusWidth, "memory_bus_bits")
NUMBER(GetUtilizationRates, "busy_percent")
NUMBER(GetVirtualizationMode, "virtualization")
NUMBER(GetDefaultEccMode, "ecc_default")
NUMBER(GetUnrepairableMemoryFlag_v1, "unrepairable")
MODE(GetEccMode, "ecc_mode")
MODE(GetMigMode, "mig_mode")
/* clang-format on */

int nvmlDeviceGetMaxClockInfo(const char *card, uint32_t which, uint32_t *mhz)
{
	return which <= 2 ? answer(card, which == 2 ? "memory_max_mhz" : "core_max_mhz", mhz) : NOT_SUPPORTED;
}

int nvmlDeviceGetClockInfo(const char *card, uint32_t which, uint32_t *mhz)
{
	return which <= 2 ? answer(card, which == 2 ? "memory_mhz" : "core_mhz", mhz) : NOT_SUPPORTED;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(const char *card, uint64_t *bits)
{
	return answer_wide(card, "throttle_bits", bits);
}

int nvmlDeviceGetTotalEccErrors(const char *card, uint32_t uncorrected, uint32_t lifetime, uint64_t *count)
{
	static const char *const names[2][2] = { { "ecc_corrected", "lifetime_ecc_corrected" },
						 { "ecc_uncorrected", "lifetime_ecc_uncorrected" } };
	return uncorrected < 2 && lifetime < 2 ? answer_wide(card, names[uncorrected][lifetime], count)
					       : INVALID_ARGUMENT;
}

int nvmlDeviceGetRemappedRows(const char *card, uint32_t *corrected, uint32_t *uncorrected, uint32_t *pending,
			      uint32_t *failed)
{
	*corrected = *uncorrected = *pending = 0;
	answer(card, "rows_remapped_corrected", corrected);
	answer(card, "rows_remapped_uncorrected", uncorrected);
	answer(card, "remap_pending", pending);
	return answer(card, "remap_failed", failed);
}

int nvmlDeviceValidateInforom(const char *card)
{
	return answer(card, "inforom", &(uint32_t){ 0 });
}

int nvmlDeviceGetSramEccErrorStatus(const char *card, uint32_t words[26])
{
	return words[0] == 0x01000068 ? answer(card, "sram_threshold", &words[24]) : VERSION_MISMATCH;
}

int nvmlDeviceGetRepairStatus(const char *card, uint32_t version_channel_tpc[3])
{
	if (version_channel_tpc[0] != 0x0100000c)
		return VERSION_MISMATCH;
	answer(card, "tpc_repair", &version_channel_tpc[2]);
	return answer(card, "channel_repair", &version_channel_tpc[1]);
}

/* The file has a digit for each link: 1 if it is active. */
int nvmlDeviceGetNvLinkState(const char *card, uint32_t link, uint32_t *active)
{
	char text[TEXT_SIZE];
	const int result = answer_text(card, "nvlinks", text, sizeof text);
	if (result != SUCCESS || link >= strlen(text))
		return result != SUCCESS ? result : INVALID_ARGUMENT;
	*active = text[link] == '1';
	return SUCCESS;
}

int nvmlDeviceGetGpuFabricInfo(const char *card, uint32_t words[7])
{
	answer(card, "fabric_status", &words[4]);
	return answer(card, "fabric_state", &words[6]);
}

/* Without a file `fabric_health`, the driver is too old for this version. */
int nvmlDeviceGetGpuFabricInfoV(const char *card, uint32_t words[10])
{
	if (words[0] != 0x03000028 || answer(card, "fabric_health", &words[9]) != SUCCESS)
		return VERSION_MISMATCH;
	return nvmlDeviceGetGpuFabricInfo(card, words + 1);
}

/* The half of the value that a 32-bit type leaves unused is filled with rubbish. */
int nvmlDeviceGetFieldValues(const char *card, int count, uint32_t fields[][10])
{
	enum {
		ID = 0,
		TYPE = 6,
		RESULT = 7,
		VALUE = 8
	};
	static const char *const names[] = {
		[29] = "pages_retired_corrected", [30] = "pages_retired_uncorrected", [31] = "retirement_pending",
		[82] = "memory_celsius",          [161] = "nvlink_replays",           [162] = "nvlink_recoveries",
		[163] = "nvlink_crc_errors",      [173] = "pcie_corrected",           [180] = "pcie_fatal",
		[186] = "instant_milliwatts",     [226] = "reset_required",           [227] = "drain_required",
		[230] = "recovery_action",
	};
	for (int i = 0; i < count; i++) {
		uint32_t *field = fields[i];
		const char *name = field[ID] < sizeof names / sizeof *names ? names[field[ID]] : NULL;
		field[TYPE] = 1;
		field[VALUE] = field[VALUE + 1] = 77;
		field[RESULT] = name ? (uint32_t)answer(card, name, &field[VALUE]) : NOT_SUPPORTED;
	}
	return SUCCESS;
}

/* The file holds pairs of a process id and its bytes, on one line. */
int nvmlDeviceGetComputeRunningProcesses_v3(const char *card, uint32_t *count, uint64_t processes[][3])
{
	char text[TEXT_SIZE];
	const int result = answer_text(card, "processes", text, sizeof text);
	if (result != SUCCESS)
		return result;
	const uint32_t room = *count;
	char *rest = text;
	for (*count = 0; *count < room; ++*count) {
		const uint32_t pid = (uint32_t)strtoul(rest, &rest, 10);
		if (pid == 0)
			break;
		memcpy(&processes[*count][0], &pid, sizeof pid);
		processes[*count][1] = strtoull(rest, &rest, 0);
	}
	return SUCCESS;
}
