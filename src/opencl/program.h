/* Compiling OpenCL C for one device. */
#pragma once

#include "opencl/queues.h"

/* Compiles the program of built->source for what the device has, and fills in the other members. */
int program_build(struct queues *queues, struct built_kernel *built);
