#include "sensors/nvml_state.h"

#include <dlfcn.h>

enum {
	MAX_RETIRED_PAGES = 60 /* at which NVIDIA takes back a card that retires pages; later cards remap rows */
};

static enum card_access ask_access(const struct nvml *nvml)
{
	const uint64_t mode = nvml_ask(nvml, "nvmlDeviceGetVirtualizationMode").value;
	if (mode == NVML_VGPU)
		return ACCESS_VIRTUAL;
	if (nvml->device != nvml->card || nvml_ask_mode(nvml, "nvmlDeviceGetMigMode").value)
		return ACCESS_SLICED;
	return mode == NVML_PASSED_THROUGH ? ACCESS_PASSED_THROUGH : ACCESS_WHOLE;
}

/* Older drivers have two flags in place of the action. */
static struct maybe ask_recovery_action(const struct nvml *nvml)
{
	const struct maybe action = nvml_ask_field(nvml, NVML_RECOVERY_ACTION_FIELD, 0);
	if (action.value)
		return action;
	if (nvml_ask_field(nvml, NVML_RESET_REQUIRED_FIELD, 0).value ||
	    nvml_call(nvml, "nvmlDeviceGetPowerUsage", &(uint32_t){ 0 }) == NVML_RESET_REQUIRED)
		return known(NVML_RECOVER_BY_RESET);
	return nvml_ask_field(nvml, NVML_DRAIN_REQUIRED_FIELD, 0).value ? known(NVML_RECOVER_BY_DRAIN_AND_RESET)
									: action;
}

static struct maybe ask_inforom_corrupt(const struct nvml *nvml)
{
	int (*validate)(void *card) = dlsym(nvml->library, "nvmlDeviceValidateInforom");
	const int result = validate ? validate(nvml->card) : NVML_UNSUPPORTED;
	if (result == NVML_INFOROM_CORRUPT ||
	    nvml_call(nvml, "nvmlDeviceGetInforomConfigurationChecksum", &(uint32_t){ 0 }) == NVML_INFOROM_CORRUPT)
		return known(true);
	return (struct maybe){ .known = result == NVML_OK };
}

static void read_repairs(const struct nvml *nvml, struct maybe *of)
{
	struct nvml_sram_status sram = { .version = NVML_VERSION_OF(sram, 1) };
	if (nvml_call(nvml, "nvmlDeviceGetSramEccErrorStatus", &sram) == NVML_OK)
		of[SENSOR_SRAM_THRESHOLD_EXCEEDED] = known(sram.threshold_exceeded != 0);
	struct nvml_repair_status repairs = { .version = NVML_VERSION_OF(repairs, 1) };
	if (nvml_call(nvml, "nvmlDeviceGetRepairStatus", &repairs) == NVML_OK)
		of[SENSOR_REPAIR_PENDING] = known(repairs.channel_pending || repairs.tpc_pending);
	if (nvml_ask(nvml, "nvmlDeviceGetUnrepairableMemoryFlag_v1").value)
		of[SENSOR_REMAP_FAILED] = known(true);

	if (nvml_ask_field(nvml, NVML_RETIREMENT_PENDING_FIELD, 0).value)
		of[SENSOR_REMAP_PENDING] = known(true);
	const struct maybe retired = nvml_ask_field(nvml, NVML_RETIRED_CORRECTED_FIELD, 0);
	if (retired.known) {
		of[SENSOR_PAGES_RETIRED] =
			known(retired.value + nvml_ask_field(nvml, NVML_RETIRED_UNCORRECTED_FIELD, 0).value);
		of[SENSOR_PAGES_RETIRED_LIMIT] = known(MAX_RETIRED_PAGES);
	}
}

/* A link that the card lacks has no state. */
static void read_nvlinks(const struct nvml *nvml, struct maybe *of)
{
	bool lacks_a_count = false;
	uint64_t errors = 0;
	for (uint32_t link = 0; link < NVML_MAX_NVLINKS; link++) {
		const struct maybe active = nvml_ask_about(nvml, "nvmlDeviceGetNvLinkState", link);
		if (!active.known)
			continue;
		of[SENSOR_NVLINKS] = known(of[SENSOR_NVLINKS].value + 1);
		of[SENSOR_NVLINKS_DOWN] = known(of[SENSOR_NVLINKS_DOWN].value + !active.value);
		for (uint32_t id = NVML_NVLINK_REPLAYS_FIELD; active.value && id <= NVML_NVLINK_CRC_ERRORS_FIELD;
		     id++) {
			const struct maybe count = nvml_ask_field(nvml, id, link);
			lacks_a_count |= !count.known;
			errors += count.value;
		}
	}
	if (!lacks_a_count && of[SENSOR_NVLINKS].value > of[SENSOR_NVLINKS_DOWN].value)
		of[SENSOR_NVLINK_ERRORS] = known(errors);
}

static struct maybe ask_fabric(const struct nvml *nvml)
{
	struct nvml_fabric_v3 info = { .version = NVML_VERSION_OF(info, 3) };
	if ((nvml_call(nvml, "nvmlDeviceGetGpuFabricInfoV", &info) != NVML_OK &&
	     nvml_call(nvml, "nvmlDeviceGetGpuFabricInfo", &info.fabric) != NVML_OK) ||
	    info.fabric.state == NVML_NO_FABRIC)
		return (struct maybe){ 0 };
	if (info.fabric.state != NVML_FABRIC_COMPLETED)
		return known(FABRIC_WAITING);
	if (info.fabric.result == NVML_UNSUPPORTED)
		return (struct maybe){ 0 };
	return known(info.fabric.result != NVML_OK || info.health == NVML_FABRIC_UNHEALTHY ? FABRIC_FAILED
											   : FABRIC_READY);
}

void nvml_read_state(const struct nvml *nvml, struct reading *reading)
{
	struct maybe *of = reading->of;
	of[SENSOR_ACCESS] = known(ask_access(nvml));
	of[SENSOR_POWER_DEFAULT_MILLIWATTS] = nvml_ask(nvml, "nvmlDeviceGetPowerManagementDefaultLimit");
	of[SENSOR_CORE_MAX_MHZ] = nvml_ask_about(nvml, "nvmlDeviceGetMaxClockInfo", NVML_PROCESSOR_CLOCK);
	of[SENSOR_MEMORY_MAX_MHZ] = nvml_ask_about(nvml, "nvmlDeviceGetMaxClockInfo", NVML_MEMORY_CLOCK);
	of[SENSOR_MEMORY_BUS_BITS] = nvml_ask(nvml, "nvmlDeviceGetMemoryBusWidth");
	of[SENSOR_ECC_ENABLED] = nvml_ask_mode(nvml, "nvmlDeviceGetEccMode");
	of[SENSOR_ECC_ENABLED_BY_DEFAULT] = nvml_ask(nvml, "nvmlDeviceGetDefaultEccMode");
	of[SENSOR_RECOVERY_ACTION] = ask_recovery_action(nvml);
	of[SENSOR_INFOROM_CORRUPT] = ask_inforom_corrupt(nvml);
	of[SENSOR_FABRIC] = ask_fabric(nvml);
	read_repairs(nvml, of);
	read_nvlinks(nvml, of);
}
