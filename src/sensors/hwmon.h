/* The hwmon files below a card's folder in sysfs: temperatures, power and, for AMD, clocks. */
#pragma once

#include "model/reading.h"

/* Intel's cards count energy, so their power is the difference of two readings. */
struct energy_meter {
	struct maybe microjoules;
	uint64_t read_usec;
	struct maybe milliwatts;
};

void hwmon_read(const char *card_folder, struct reading *reading);
void hwmon_read_power(const char *card_folder, struct energy_meter *meter, uint64_t now, struct reading *reading);
