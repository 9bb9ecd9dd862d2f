/* OpenCL does not promise that the host may use a mapped buffer while a kernel does, so that is tried first. */
#pragma once

#include "opencl/kernel.h"

/* Returns 0 or -EIO. `skip_reason` is left NULL if a kernel answered the host through this kind while it ran. */
int pinned_trial_run(struct queues *queues, const struct memory_kind *kind, const char **skip_reason);
