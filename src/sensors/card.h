/* What NVML or sysfs say of a card. It is matched by UUID or PCI address, never by index. */
#pragma once

#include "sensors/hwmon.h"
#include "sensors/nvml.h"
#include "sensors/pci.h"

struct card {
	struct nvml nvml;
	const char *root;
	char sysfs_folder[512];
	struct pci_path path;
	struct reading state; /* what card_read_state found last */
	struct energy_meter meter;
	bool in_host_memory;
};

struct card_power {
	struct maybe milliwatts;
	struct maybe limit_milliwatts;
};

/* Never fails: a card that neither knows has no readings. `root` is where the host's /sys is found, as a rule "". */
void card_open(struct card *card, const struct device *device, const char *root);
struct identity card_identity(const struct card *card);
struct maybe card_free_memory(const struct card *card);

/* Reads what takes long and seldom changes, such as repairs and NVLinks. Each later reading includes it. */
void card_read_state(struct card *card);
/* These two are for one thread at a time. A card that counts only energy has no power until 0.1 s after the first. */
struct reading card_read(struct card *card);
struct card_power card_power(struct card *card);
