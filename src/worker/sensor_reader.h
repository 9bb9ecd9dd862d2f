/* The `sensors` mode: a process of its own, since NVML and sysfs can hang with the card. It loads no OpenCL driver. */
#pragma once

#include "model/activity.h"

/* Returns when it has been told to stop and has sent a last reading. */
void sensor_reader_run(struct activity *activity);
