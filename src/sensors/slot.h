/* Where a card sits: its slot and the chassis round it, as the host's firmware names them. Unknown text is empty. */
#pragma once

#include "sensors/pci.h"

/* `root` is where the host's /sys is found. */
void slot_read_name(const char *root, const struct pci_path *path, char name[NAME_SIZE]);
void slot_read_chassis_serial(const char *root, char serial[NAME_SIZE]);
