/* The kernels of the trials on a group of devices. */
#pragma once

#include "harness/group_round.h"

extern const struct kernel_source chain_kernel, sum_in_turn_kernel, sum_at_once_kernel;
extern const struct kernel_source *const trial_kernels[];
