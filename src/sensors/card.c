#include "sensors/card.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "sensors/nvml_state.h"
#include "sensors/slot.h"
#include "sensors/sysfs.h"

enum {
	MAX_CREDIBLE_CELSIUS = 200
};

void card_open(struct card *card, const struct device *device, const char *root)
{
	*card = (struct card){ .root = root, .in_host_memory = device->in_host_memory };
	if (device_is_cpu(device) && device->in_host_memory)
		return;
	if (*device->pci)
		TEXT_FORMAT(card->sysfs_folder, "%s/sys/bus/pci/devices/%s", root, device->pci);
	card->path = pci_path_find(root, device->pci);
	nvml_open(&card->nvml, device);
}

struct identity card_identity(const struct card *card)
{
	struct identity identity = { 0 };
	slot_read_name(card->root, &card->path, identity.slot);
	if (card->nvml.library || *card->sysfs_folder)
		slot_read_chassis_serial(card->root, identity.chassis_serial);
	if (card->nvml.library)
		nvml_identify(&card->nvml, &identity);
	else if (*card->sysfs_folder)
		sysfs_identify(card->sysfs_folder, &identity);
	if (strspn(identity.serial, "0") == strlen(identity.serial))
		*identity.serial = '\0';
	return identity;
}

struct maybe card_free_memory(const struct card *card)
{
	if (card->in_host_memory)
		return (struct maybe){ 0 };
	const struct maybe bytes = card->nvml.library ? nvml_free_memory(&card->nvml) : (struct maybe){ 0 };
	return bytes.known || !*card->sysfs_folder ? bytes : sysfs_free_memory(card->sysfs_folder);
}

/* Drivers give zero for a sensor that is not fitted, and all ones for one that they cannot reach. */
static void drop_incredible_temperatures(struct reading *reading)
{
	static const enum sensor temperatures[] = { SENSOR_CORE_CELSIUS, SENSOR_CORE_LIMIT_CELSIUS,
						    SENSOR_MEMORY_CELSIUS, SENSOR_MEMORY_LIMIT_CELSIUS };
	for (size_t i = 0; i < COUNT_OF(temperatures); i++) {
		struct maybe *celsius = &reading->of[temperatures[i]];
		if (celsius->value == 0 || celsius->value > MAX_CREDIBLE_CELSIUS)
			*celsius = (struct maybe){ 0 };
	}
}

struct reading card_read(struct card *card)
{
	struct reading reading = { 0 };
	if (card->nvml.library) {
		nvml_read(&card->nvml, &reading);
	} else if (*card->sysfs_folder) {
		hwmon_read(card->sysfs_folder, &reading);
		hwmon_read_power(card->sysfs_folder, &card->meter, clock_usec(), &reading);
		sysfs_read(card->sysfs_folder, &reading);
	}
	drop_incredible_temperatures(&reading);
	if (*card->sysfs_folder && !card->in_host_memory)
		pci_read(card->root, &card->path, &reading);
	reading_merge(&reading, &card->state);
	return reading;
}

void card_read_state(struct card *card)
{
	card->state = (struct reading){ 0 };
	if (card->nvml.library)
		nvml_read_state(&card->nvml, &card->state);
	else if (*card->sysfs_folder)
		sysfs_read_state(card->root, card->sysfs_folder, &card->state);
}

struct card_power card_power(struct card *card)
{
	struct reading reading = { 0 };
	if (card->nvml.library)
		nvml_read_power(&card->nvml, &reading);
	else if (*card->sysfs_folder)
		hwmon_read_power(card->sysfs_folder, &card->meter, clock_usec(), &reading);
	return (struct card_power){ reading.of[SENSOR_POWER_MILLIWATTS], reading.of[SENSOR_POWER_LIMIT_MILLIWATTS] };
}
