#include "health/unwatched.h"

#include "base/json_util.h"
#include "health/card_state.h"

#define FIND_SENSORS                                                                                                   \
	"no sensors were found: NVIDIA's need libnvidia-ml.so.1, and others the card's PCI address and the host's "    \
	"/sys"
#define NOT_TOLD "the driver does not tell it; run on the host, with a recent driver"

void unwatched_set(struct run_device *device, const char *what, const char *advice)
{
	for (size_t i = json_array_size(device->unwatched); i > 0; i--)
		if (member_is(json_array_get(device->unwatched, i - 1), "what", what))
			json_array_remove(device->unwatched, i - 1);
	if (advice)
		json_array_append_new(device->unwatched, json_pack("{ssss}", "what", what, "advice", advice));
}

static const char *advise_on_temperature(const struct reading *reading, uint64_t max_celsius)
{
	if (!reading->of[SENSOR_CORE_CELSIUS].known)
		return reading_tells_of_card(reading)
			       ? "the driver does not tell it, so it is held to no limit; a newer driver may"
			       : FIND_SENSORS;
	if (!reading->of[SENSOR_CORE_LIMIT_CELSIUS].known && !max_celsius)
		return "the card's own limit is not known; set max_temperature to give it one";
	return NULL;
}

static const char *advise_on_ecc(const struct reading *reading)
{
	if (reading->of[SENSOR_ECC_UNCORRECTED].known)
		return NULL;
	if (reading->of[SENSOR_ECC_ENABLED].known && !reading->of[SENSOR_ECC_ENABLED].value)
		return "ECC is off: run `nvidia-smi -e 1` and reset the card";
	return reading_tells_of_card(reading) ? "the driver counts none: if the card has ECC, switch it on"
					      : FIND_SENSORS;
}

void unwatched_list_sensors(struct run_device *device, const struct reading *reading, bool has_nvml,
			    uint64_t max_celsius)
{
	const struct maybe *of = reading->of;
	if (max_celsius || !device_is_cpu(&device->device))
		unwatched_set(device, "temperature", advise_on_temperature(reading, max_celsius));
	if (device_is_cpu(&device->device) || device->device.in_host_memory)
		return;
	unwatched_set(device, "ECC errors", advise_on_ecc(reading));
	unwatched_set(device, "the PCIe link",
		      of[SENSOR_PCIE_MAX_WIDTH].value
			      ? NULL
			      : "neither the driver nor /sys tells its speed; run on the host, with its /sys");
	unwatched_set(device, "PCIe errors above the card",
		      of[SENSOR_PCIE_FATAL].known
			      ? NULL
			      : "/sys has no AER counts; run on the host, with AER on in its firmware");
	unwatched_set(device, "the host's memory errors",
		      of[SENSOR_HOST_ECC_UNCORRECTED].known
			      ? NULL
			      : "/sys has no EDAC counts; run on the host, with its EDAC driver loaded");
	unwatched_set(device, "the NVLinks that are down",
		      card_state_may_lack_bridges(reading) ? "they look like bridges that are not fitted; if this "
							     "machine should have them, see `nvidia-smi nvlink -s`"
							   : NULL);
	/* A card with ECC remaps rows or retires pages. */
	const bool lacks_repairs =
		of[SENSOR_ECC_UNCORRECTED].known && !of[SENSOR_REMAP_FAILED].known && !of[SENSOR_PAGES_RETIRED].known;
	unwatched_set(device, "bad memory awaiting repair", lacks_repairs ? NOT_TOLD : NULL);
	unwatched_set(device, "the power brake", has_nvml && !of[SENSOR_THROTTLE].known ? NOT_TOLD : NULL);
	/* Only cards that remap rows have the threshold. */
	const bool lacks_sram =
		has_nvml && of[SENSOR_ROWS_REMAPPED_UNCORRECTED].known && !of[SENSOR_SRAM_THRESHOLD_EXCEEDED].known;
	unwatched_set(device, "the SRAM error threshold", lacks_sram ? "run as root, with a recent driver" : NULL);
}
