#include "report/card_facts.h"

#include <stddef.h>

#define FROM_THE_DRIVER "the card's driver does not tell it"

const struct device_fact device_facts[] = {
	{ "serial", "Serial number", FROM_THE_DRIVER "; see the card's label" },
	{ "part_number", "Part number", FROM_THE_DRIVER "; see the card's label" },
	{ "pci", "PCI address", FROM_THE_DRIVER },
	{ "slot", "Slot", "neither /sys/bus/pci/slots nor the driver names it; try dmidecode -t slot" },
	{ "vbios", "VBIOS", FROM_THE_DRIVER },
	{ "firmware", "Firmware", FROM_THE_DRIVER },
	{ "chassis_serial", "Chassis serial",
	  "/sys/class/dmi/id tells it only to root, and only if the maker has set it" },
	{ "driver", "Driver", NULL },
	{ 0 },
};

const struct card_reading card_readings[] = {
	{ "core_celsius", "Core, \u00b0C" },
	{ "memory_celsius", "Memory, \u00b0C" },
	{ "throttle", "Throttled for" },
	{ "ecc_corrected", "Corrected ECC errors" },
	{ "ecc_uncorrected", "Uncorrected ECC errors" },
	{ "ecc_deferred", "Deferred ECC errors" },
	{ "lifetime_ecc_corrected", "Corrected ECC errors, lifetime" },
	{ "lifetime_ecc_uncorrected", "Uncorrected ECC errors, lifetime" },
	{ "rows_remapped_corrected", "Rows remapped for corrected errors" },
	{ "rows_remapped_uncorrected", "Rows remapped for uncorrected errors" },
	{ "remap_pending", "Remapping pending" },
	{ "remap_failed", "Remapping failed" },
	{ "pages_retired", "Pages retired" },
	{ "repair_pending", "Repair pending" },
	{ "sram_threshold_exceeded", "SRAM error threshold exceeded" },
	{ "inforom_corrupt", "InfoROM corrupt" },
	{ "recovery_action", "Recovery action" },
	{ "pcie_generation", "PCIe generation" },
	{ "pcie_width", "PCIe width" },
	{ "pcie_replays", "PCIe replays" },
	{ "pcie_corrected", "PCIe errors, corrected" },
	{ "pcie_nonfatal", "PCIe errors, not fatal" },
	{ "pcie_fatal", "PCIe errors, fatal" },
	{ "pcie_corrected_by_card", "PCIe errors by the card, corrected" },
	{ "pcie_fatal_by_card", "PCIe errors by the card, fatal" },
	{ "nvlinks_down", "NVLinks down" },
	{ "nvlink_errors", "NVLink errors" },
	{ "lost", "Lost to its driver" },
	{ 0 },
};
