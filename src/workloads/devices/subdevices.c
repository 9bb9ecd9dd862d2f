#include "harness/workload.h"
#include "workloads/devices/trial_kernels.h"
#include "workloads/devices/trials.h"

static const char *device_skip_reason(const struct target *target)
{
	return target->sub_device_units ? NULL : "the device cannot be split into equal sub-devices";
}

static int subdevices_round(struct round *round)
{
	return trials_run(round, &round->state->groups[GROUP_OF_SUB_DEVICES]);
}

const struct workload workload_subdevices = {
	.name = "subdevices",
	.summary = "Have a device and its sub-devices take turns on shared memory, ordered only by events",
	.needs = CAN_BE_SHARED | CAN_CROSS_DEVICES,
	.min_pool = SHADOW_MIN_POOL,
	.kernels = { shadow_kernels, trial_kernels },
	.group = GROUP_OF_SUB_DEVICES,
	.is_for_drivers = true,
	.device_skip_reason = device_skip_reason,
	.run = subdevices_round,
};
