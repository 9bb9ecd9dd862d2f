/* NVIDIA's management library, opened at run time. We only ever ask; any function may be missing or refuse. */
#pragma once

#include <sys/types.h>

#include "model/device.h"
#include "model/reading.h"

struct nvml {
	void *library; /* NULL unless it knows the device */
	void *device;  /* may be a MIG slice, which knows only its memory and processes */
	void *card;
};

void nvml_open(struct nvml *nvml, const struct device *device);

/* These need a library. */
void nvml_identify(const struct nvml *nvml, struct identity *identity);
void nvml_read(const struct nvml *nvml, struct reading *reading);
void nvml_read_power(const struct nvml *nvml, struct reading *reading);
struct maybe nvml_free_memory(const struct nvml *nvml);
struct maybe nvml_process_memory(const struct nvml *nvml, pid_t pid);
