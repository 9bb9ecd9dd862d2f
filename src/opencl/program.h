/* Compiling OpenCL C for one device. */
#pragma once

#include "opencl/queues.h"

/* Compiles the source for what the device has, and tells the size of work-group to launch its kernels with. */
int program_build(struct queues *queues, const struct program_source *source, cl_program *program,
		  uint32_t *group_size);
