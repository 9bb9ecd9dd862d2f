#include <errno.h>

#include "harness/workload.h"
#include "model/peers.h"
#include "workloads/devices/trial_kernels.h"
#include "workloads/devices/trials.h"

static const char *device_skip_reason(const struct target *target)
{
	return target->has_siblings ? NULL : "its platform has only this one device";
}

static int peer_round(struct round *round)
{
	if (card_has_room(&round->state->peer_sensors, round->queues->activity, GROUP_ROUND_BYTES))
		return trials_run(round, &round->state->groups[GROUP_OF_PEERS]);
	round->refused_size = GROUP_ROUND_BYTES;
	return -ENOMEM;
}

const struct workload workload_peer = {
	.name = PEER_WORKLOAD,
	.summary = "Have several devices in one context take turns on shared memory, ordered only by events",
	.needs = CAN_BE_SHARED | CAN_CROSS_DEVICES,
	.min_pool = SHADOW_MIN_POOL,
	.kernels = { shadow_kernels, trial_kernels },
	.group = GROUP_OF_PEERS,
	.is_for_drivers = true,
	.is_unsteady = true, /* the other cards are busy with workloads of their own */
	.device_skip_reason = device_skip_reason,
	.run = peer_round,
};
