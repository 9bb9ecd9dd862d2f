/* NVIDIA's management library, opened at run time. We only ever ask; any function may be missing or refuse. */
#pragma once

#include <sys/types.h>

#include "model/device.h"
#include "model/reading.h"
#include "sensors/nvml_query.h"

void nvml_open(struct nvml *nvml, const struct device *device);

/* These need a library. */
void nvml_identify(const struct nvml *nvml, struct identity *identity);
void nvml_read(const struct nvml *nvml, struct reading *reading);
void nvml_read_power(const struct nvml *nvml, struct reading *reading);
struct maybe nvml_free_memory(const struct nvml *nvml);
/* How many processes use the card, and how much of its memory the worker holds. */
void nvml_read_processes(const struct nvml *nvml, pid_t worker, struct reading *reading);
