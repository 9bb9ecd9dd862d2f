#include "sensors/nvml.h"

#include <dlfcn.h>
#include <inttypes.h>

#include "base/text.h"

enum {
	MAX_PROCESSES = 512,
	MIN_CREDIBLE_LIMIT_CELSIUS = 75,
};

static const struct maybe unknown;

static bool look_up(struct nvml *nvml, void *library, const char *function, const char *prefix, const char *key)
{
	int (*find)(const char *key, void **device) = dlsym(library, function);
	char prefixed[64];
	TEXT_FORMAT(prefixed, "%s%s", prefix, key);
	return find && *key && find(prefixed, &nvml->device) == NVML_OK;
}

/* The library stays open for the life of the process. */
void nvml_open(struct nvml *nvml, const struct device *device)
{
	*nvml = (struct nvml){ 0 };
	void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
	int (*initialize)(void) = library ? dlsym(library, "nvmlInit_v2") : NULL;
	if (!initialize || initialize() != NVML_OK)
		return;
	if (!look_up(nvml, library, "nvmlDeviceGetHandleByUUID", "GPU-", device->uuid) &&
	    !look_up(nvml, library, "nvmlDeviceGetHandleByUUID", "MIG-", device->uuid) &&
	    !look_up(nvml, library, "nvmlDeviceGetHandleByPciBusId_v2", "", device->pci))
		return;
	nvml->library = library;
	int (*get_parent)(void *slice, void **card) = dlsym(library, "nvmlDeviceGetDeviceHandleFromMigDeviceHandle");
	if (!get_parent || get_parent(nvml->device, &nvml->card) != NVML_OK)
		nvml->card = nvml->device;
}

static void *newer_or_older(const struct nvml *nvml, const char *newer, const char *older)
{
	void *function = dlsym(nvml->library, newer);
	return function ? function : dlsym(nvml->library, older);
}

static void ask_text(const struct nvml *nvml, const char *function, char text[NAME_SIZE])
{
	int (*get)(void *card, char *text, uint32_t size) = dlsym(nvml->library, function);
	char raw[NAME_SIZE] = "";
	text_copy(text, NAME_SIZE, get && get(nvml->card, raw, sizeof raw - 1) == NVML_OK ? text_trim(raw) : "");
}

static struct maybe ask_ecc(const struct nvml *nvml, uint32_t kind, uint32_t period)
{
	int (*get)(void *card, uint32_t kind, uint32_t period, uint64_t *count) =
		dlsym(nvml->library, "nvmlDeviceGetTotalEccErrors");
	uint64_t count = 0;
	return get && get(nvml->card, kind, period, &count) == NVML_OK && count != UINT64_MAX ? known(count) : unknown;
}

static struct maybe ask_threshold(const struct nvml *nvml, uint32_t which)
{
	const struct maybe celsius = nvml_ask_about(nvml, "nvmlDeviceGetTemperatureThreshold", which);
	return celsius.value ? celsius : unknown;
}

/* The lowest temperature at which the card acts to protect itself. New cards may tell only how far off that is. */
static struct maybe ask_core_limit(const struct nvml *nvml, struct maybe celsius)
{
	const struct maybe operating = ask_threshold(nvml, NVML_CORE_THRESHOLD);
	const struct maybe slowdown = ask_threshold(nvml, NVML_SLOWDOWN_THRESHOLD);
	if (operating.known && slowdown.known)
		return known(smaller(operating.value, slowdown.value));
	if (operating.known || slowdown.known)
		return operating.known ? operating : slowdown;

	struct nvml_margin margin = { .version = NVML_VERSION_OF(margin, 1) };
	if (!celsius.value || nvml_call(nvml, "nvmlDeviceGetMarginTemperature", &margin) != NVML_OK)
		return unknown;
	/* Cool cards have been seen to give a negative margin, which would pause the load for good. */
	const int64_t limit = (int64_t)celsius.value + margin.celsius;
	return limit >= MIN_CREDIBLE_LIMIT_CELSIUS ? known((uint64_t)limit) : unknown;
}

static struct maybe ask_throttle(const struct nvml *nvml)
{
	static const struct {
		uint64_t theirs;
		enum throttle ours;
	} reasons[] = {
		{ NVML_POWER_CAP, THROTTLE_POWER },
		{ NVML_SOFTWARE_THERMAL | NVML_HARDWARE_THERMAL, THROTTLE_THERMAL },
		{ NVML_POWER_BRAKE, THROTTLE_POWER_BRAKE },
		{ NVML_HARDWARE_SLOWDOWN, THROTTLE_HARDWARE },
		{ NVML_APPLICATION_CLOCKS | NVML_SYNC_BOOST | NVML_DISPLAY_CLOCKS, THROTTLE_CLOCK_SETTING },
	};
	int (*get)(void *card, uint64_t *bits) = newer_or_older(nvml, "nvmlDeviceGetCurrentClocksEventReasons",
								"nvmlDeviceGetCurrentClocksThrottleReasons");
	uint64_t theirs = 0;
	if (!get || get(nvml->card, &theirs) != NVML_OK)
		return unknown;
	uint64_t ours = 0;
	for (size_t i = 0; i < COUNT_OF(reasons); i++)
		ours |= theirs & reasons[i].theirs ? reasons[i].ours : 0;
	return known(ours);
}

static int ask_memory(const struct nvml *nvml, struct nvml_memory *memory)
{
	int (*get)(void *device, struct nvml_memory *memory) = dlsym(nvml->library, "nvmlDeviceGetMemoryInfo");
	return get ? get(nvml->device, memory) : NVML_UNSUPPORTED;
}

/* The second version leaves out what the driver keeps for itself, as nvidia-smi does. */
static void read_memory(const struct nvml *nvml, struct reading *reading)
{
	int (*get)(void *device, struct nvml_memory_v2 *memory) = dlsym(nvml->library, "nvmlDeviceGetMemoryInfo_v2");
	struct nvml_memory_v2 newer = { .version = NVML_VERSION_OF(newer, 2) };
	if (get && get(nvml->device, &newer) == NVML_OK) {
		reading->of[SENSOR_MEMORY_USED_BYTES] = known(newer.used);
		return;
	}
	struct nvml_memory older = { 0 };
	const int result = ask_memory(nvml, &older);
	if (result == NVML_OK)
		reading->of[SENSOR_MEMORY_USED_BYTES] = known(older.used);
	if (result == NVML_CARD_LOST)
		reading->of[SENSOR_LOST] = known(true);
}

static void read_remapping(const struct nvml *nvml, struct reading *reading)
{
	int (*get)(void *card, uint32_t *corrected, uint32_t *uncorrected, uint32_t *pending, uint32_t *failed) =
		dlsym(nvml->library, "nvmlDeviceGetRemappedRows");
	uint32_t corrected = 0;
	uint32_t uncorrected = 0;
	uint32_t pending = 0;
	uint32_t failed = 0;
	if (!get || get(nvml->card, &corrected, &uncorrected, &pending, &failed) != NVML_OK)
		return;
	reading->of[SENSOR_ROWS_REMAPPED_CORRECTED] = known(corrected);
	reading->of[SENSOR_ROWS_REMAPPED_UNCORRECTED] = known(uncorrected);
	reading->of[SENSOR_REMAP_PENDING] = known(pending != 0);
	reading->of[SENSOR_REMAP_FAILED] = known(failed != 0);
}

void nvml_identify(const struct nvml *nvml, struct identity *identity)
{
	ask_text(nvml, "nvmlDeviceGetSerial", identity->serial);
	ask_text(nvml, "nvmlDeviceGetVbiosVersion", identity->vbios);
	ask_text(nvml, "nvmlDeviceGetBoardPartNumber", identity->part_number);
	char inforom[NAME_SIZE];
	ask_text(nvml, "nvmlDeviceGetInforomImageVersion", inforom);
	if (*inforom)
		TEXT_FORMAT(identity->firmware, "InfoROM %s", inforom);
	char gsp[NAME_SIZE] = ""; /* the function takes no size, and writes at most 64 bytes */
	if (nvml_call(nvml, "nvmlDeviceGetGspFirmwareVersion", gsp) == NVML_OK && *gsp)
		TEXT_APPEND(identity->firmware, "%sGSP %s", *inforom ? ", " : "", gsp);
	/* On a board with several modules, this is the number that is printed beside the card. */
	const struct maybe module = nvml_ask(nvml, "nvmlDeviceGetModuleId");
	if (module.value)
		TEXT_APPEND(identity->slot, "%smodule %" PRIu64, *identity->slot ? ", " : "", module.value);
}

/* On most cards the older function gives the mean of the last second. */
void nvml_read_power(const struct nvml *nvml, struct reading *reading)
{
	const struct maybe instant = nvml_ask_field(nvml, NVML_INSTANT_POWER_FIELD, 0);
	reading->of[SENSOR_POWER_MILLIWATTS] = instant.value ? instant : nvml_ask(nvml, "nvmlDeviceGetPowerUsage");
	reading->of[SENSOR_POWER_LIMIT_MILLIWATTS] = nvml_ask(nvml, "nvmlDeviceGetEnforcedPowerLimit");
}

void nvml_read(const struct nvml *nvml, struct reading *reading)
{
	struct maybe *of = reading->of;
	of[SENSOR_CORE_CELSIUS] = nvml_ask_about(nvml, "nvmlDeviceGetTemperature", NVML_CORE_SENSOR);
	of[SENSOR_CORE_LIMIT_CELSIUS] = ask_core_limit(nvml, of[SENSOR_CORE_CELSIUS]);
	of[SENSOR_MEMORY_CELSIUS] = nvml_ask_field(nvml, NVML_MEMORY_TEMPERATURE_FIELD, 0);
	of[SENSOR_MEMORY_LIMIT_CELSIUS] = ask_threshold(nvml, NVML_MEMORY_THRESHOLD);
	of[SENSOR_CORE_MHZ] = nvml_ask_about(nvml, "nvmlDeviceGetClockInfo", NVML_PROCESSOR_CLOCK);
	of[SENSOR_MEMORY_MHZ] = nvml_ask_about(nvml, "nvmlDeviceGetClockInfo", NVML_MEMORY_CLOCK);
	of[SENSOR_THROTTLE] = ask_throttle(nvml);
	of[SENSOR_ECC_CORRECTED] = ask_ecc(nvml, NVML_CORRECTED, NVML_SINCE_LOAD);
	of[SENSOR_ECC_UNCORRECTED] = ask_ecc(nvml, NVML_UNCORRECTED, NVML_SINCE_LOAD);
	of[SENSOR_LIFETIME_ECC_CORRECTED] = ask_ecc(nvml, NVML_CORRECTED, NVML_LIFETIME);
	of[SENSOR_LIFETIME_ECC_UNCORRECTED] = ask_ecc(nvml, NVML_UNCORRECTED, NVML_LIFETIME);
	of[SENSOR_PCIE_REPLAYS] = nvml_ask(nvml, "nvmlDeviceGetPcieReplayCounter");
	of[SENSOR_PCIE_CORRECTED_BY_CARD] = nvml_ask_field(nvml, NVML_PCIE_CORRECTED_FIELD, 0);
	of[SENSOR_PCIE_FATAL_BY_CARD] = nvml_ask_field(nvml, NVML_PCIE_FATAL_FIELD, 0);
	of[SENSOR_PCIE_GENERATION] = nvml_ask(nvml, "nvmlDeviceGetCurrPcieLinkGeneration");
	of[SENSOR_PCIE_WIDTH] = nvml_ask(nvml, "nvmlDeviceGetCurrPcieLinkWidth");
	of[SENSOR_PCIE_MAX_GENERATION] = nvml_ask(nvml, "nvmlDeviceGetMaxPcieLinkGeneration");
	of[SENSOR_PCIE_MAX_WIDTH] = nvml_ask(nvml, "nvmlDeviceGetMaxPcieLinkWidth");
	uint32_t core_and_memory_percent[2];
	if (nvml_call(nvml, "nvmlDeviceGetUtilizationRates", core_and_memory_percent) == NVML_OK)
		of[SENSOR_BUSY_PERCENT] = known(core_and_memory_percent[0]);
	nvml_read_power(nvml, reading);
	read_memory(nvml, reading);
	read_remapping(nvml, reading);
}

struct maybe nvml_free_memory(const struct nvml *nvml)
{
	struct nvml_memory memory = { 0 };
	return ask_memory(nvml, &memory) == NVML_OK ? known(memory.free) : unknown;
}

void nvml_read_processes(const struct nvml *nvml, pid_t worker, struct reading *reading)
{
	int (*list)(void *device, uint32_t *count, struct nvml_process *processes) = newer_or_older(
		nvml, "nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetComputeRunningProcesses_v2");
	/* Early 535 drivers wrote longer entries, so half of the room is spare. */
	struct nvml_process processes[2 * MAX_PROCESSES] = { 0 };
	uint32_t count = MAX_PROCESSES;
	if (!list || list(nvml->device, &count, processes) != NVML_OK)
		return;
	reading->of[SENSOR_PROCESSES] = known(count);
	for (size_t i = 0; i < smaller(count, MAX_PROCESSES); i++)
		if (processes[i].pid == (uint32_t)worker && processes[i].bytes != UINT64_MAX)
			reading->of[SENSOR_WORKER_DEVICE_BYTES] = known(processes[i].bytes);
}
