/* Calls NVML's functions by name. One that is missing or refuses gives no answer. */
#pragma once

#include "base/maybe.h"
#include "sensors/nvml_abi.h"

struct nvml {
	void *library; /* NULL unless it knows the device */
	void *device;  /* may be a MIG slice, which knows only its memory and processes */
	void *card;
};

/* For a function that takes the card and a place for its answer. Returns NVML's status. */
int nvml_call(const struct nvml *nvml, const char *function, void *answer);
struct maybe nvml_ask(const struct nvml *nvml, const char *function);
/* For a function that tells the present mode and that after the next reset. Gives the present one. */
struct maybe nvml_ask_mode(const struct nvml *nvml, const char *function);
struct maybe nvml_ask_about(const struct nvml *nvml, const char *function, uint32_t which);
struct maybe nvml_ask_field(const struct nvml *nvml, uint32_t id, uint32_t scope);
