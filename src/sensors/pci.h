/* The PCIe links between the host and a card, from sysfs: their speed, their width and their errors. */
#pragma once

#include "model/reading.h"

enum {
	MAX_PCI_DEPTH = 12,
	PCI_ADDRESS_SIZE = 16,
};

/* The card first, then each port above it, up to the root port. */
struct pci_path {
	char addresses[MAX_PCI_DEPTH][PCI_ADDRESS_SIZE];
	size_t count;
};

/* `root` is where the host's /sys is found. Without an address the path is empty. */
struct pci_path pci_path_find(const char *root, const char *address);
/* If the reading has the card's own link already, from its driver, that is taken over what sysfs says. */
void pci_read(const char *root, const struct pci_path *path, struct reading *reading);
