/* OpenCL does not promise that the host may use a mapped buffer while a kernel does, so that is tried first. */
#pragma once

#include "harness/round.h"

/*
 * Begins and ends the round, whose workload is blamed for a fault. Returns 0 or -EIO. `skip_reason` is left NULL if a
 * kernel answered the host through the round's kind while it ran.
 */
int pinned_trial_run(struct round *round, const char **skip_reason);
