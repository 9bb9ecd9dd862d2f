/* Resumes a run that an earlier daemon left unfinished. The boot id tells a dead daemon from a dead machine. */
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
int recovery_resume(struct recorder *recorder, struct error *error);

/* Records what has changed about a resumed run's devices. */
void recovery_compare_devices(struct recorder *recorder, const json_t *inventory);
bool recovery_misses_a_device(const struct run *run, const json_t *inventory);
