#include "workloads/devices/trials.h"

#include <errno.h>

#include "workloads/devices/chains.h"
#include "workloads/devices/handover.h"
#include "workloads/devices/sums.h"

int trials_run(struct round *round, struct device_group *group)
{
	const struct group_round shared = group_round_enter(round, group);
	/* A stop may mean that one of the cards has been given up. */
	int r = round->state->stopping ? -EBUSY : handover_trial(&shared);
	if (r == 0 && (shared.capabilities & CAN_HOLD_POINTERS))
		r = chain_trial(&shared);
	if (r == 0 && (shared.capabilities & CAN_DO_ATOMICS))
		r = sum_trial(&shared);
	group_round_leave(&shared);
	return r;
}
