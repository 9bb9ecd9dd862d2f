/* Takes up a run that an earlier daemon left unended, and tells from the boot id what cut it off. */
#pragma once

#include "supervisor/recorder.h"

struct boot_id {
	char text[40];
};

struct boot_id recovery_boot_id(void);

/*
 * Gives the recorder the kept run, if there is one, with a record of the interruption. That run is `stopping` if it
 * must not go on. A run that was stored without the means to resume it is ended instead.
 */
int recovery_take_up(struct recorder *recorder, struct error *error);

/* Takes down what has changed about the devices of a resumed run. */
void recovery_compare_devices(struct recorder *recorder, const json_t *inventory);
bool recovery_misses_a_device(const struct run *run, const json_t *inventory);
