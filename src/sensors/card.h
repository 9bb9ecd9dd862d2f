/* What NVML or sysfs say of a card. It is matched by UUID or PCI address, never by index. */
#pragma once

#include "model/device.h"
#include "model/failure.h"

struct nvml_memory;

struct card {
	void *nvml_device;
	int (*nvml_get_memory)(void *device, struct nvml_memory *memory);
	char sysfs_folder[512];
};

/* Never fails: a card that neither knows has no readings. `root` is "" but in tests. */
void card_open(struct card *card, const struct device *device, const char *root);
struct maybe card_free_memory(const struct card *card);
