#include "sensors/card.h"

#include <dlfcn.h>

#include "base/text.h"
#include "sensors/files.h"

enum {
	NVML_SUCCESS = 0
};

struct nvml_memory {
	uint64_t total;
	uint64_t free;
	uint64_t used;
};

static bool nvml_look_up(struct card *card, void *library, const char *function, const char *prefix, const char *key)
{
	int (*look_up)(const char *key, void **device) = dlsym(library, function);
	char prefixed[64];
	TEXT_FORMAT(prefixed, "%s%s", prefix, key);
	return look_up && *key && look_up(prefixed, &card->nvml_device) == NVML_SUCCESS;
}

/* The library stays open for the life of the process. */
static void open_nvml(struct card *card, const struct device *device)
{
	void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
	int (*initialize)(void) = library ? dlsym(library, "nvmlInit_v2") : NULL;
	if (!initialize || initialize() != NVML_SUCCESS)
		return;
	if (nvml_look_up(card, library, "nvmlDeviceGetHandleByUUID", "GPU-", device->uuid) ||
	    nvml_look_up(card, library, "nvmlDeviceGetHandleByUUID", "MIG-", device->uuid) ||
	    nvml_look_up(card, library, "nvmlDeviceGetHandleByPciBusId_v2", "", device->pci))
		card->nvml_get_memory = dlsym(library, "nvmlDeviceGetMemoryInfo");
}

void card_open(struct card *card, const struct device *device, const char *root)
{
	*card = (struct card){ 0 };
	if (device->in_host_memory)
		return;
	if (*device->pci)
		TEXT_FORMAT(card->sysfs_folder, "%s/sys/bus/pci/devices/%s", root, device->pci);
	open_nvml(card, device);
}

struct maybe card_free_memory(const struct card *card)
{
	struct nvml_memory memory = { 0 };
	if (card->nvml_get_memory && card->nvml_get_memory(card->nvml_device, &memory) == NVML_SUCCESS)
		return known(memory.free);
	if (!*card->sysfs_folder)
		return (struct maybe){ 0 };

	const struct maybe total = read_number(card->sysfs_folder, "mem_info_vram_total", "");
	const struct maybe used = read_number(card->sysfs_folder, "mem_info_vram_used", "");
	return (struct maybe){ total.known && used.known, subtract_or_zero(total.value, used.value) };
}
