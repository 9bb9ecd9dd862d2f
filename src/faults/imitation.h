/*
 * Not faults: DISGUISE_DRIVER makes the driver behave as a vendor's is known to (docs/drivers.md), so that what svmsoak
 * does about that can be tested on a CPU. An imitation lies below the faults, which can still be injected.
 */
#pragma once

#include "faults/layer.h"

struct imitation {
	const char *name;
	const char *platform;
	const char *version;
	void (*install)(cl_icd_dispatch *table);
};

extern const struct imitation nvidia_imitation, rocm_imitation, intel_imitation;

/* The driver below the imitation. */
extern cl_icd_dispatch real;

/* A clEnqueueSVMFree that keeps the caller's array, and reads it `delay_usec` after its event is complete. */
cl_int free_reading_late(cl_command_queue queue, cl_uint count, void *pointers[], free_callback *callback,
			 void *user_data, uint32_t delay_usec, EVENT_PARAMETERS);
