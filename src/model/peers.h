/* The workload `peer` is the one that uses other devices than its worker's own, so the supervisor knows of it. */
#pragma once

#include "config/plan.h"
#include "model/device.h"
#include "model/failure.h"

#define PEER_WORKLOAD "peer"

/* The other devices that one worker may take into a context. */
struct peers {
	struct device devices[MAX_PEERS];
	size_t count;
};

/* Whether the plan asks for a workload that "all" includes only in the driver profile. */
bool plan_asks_for_driver_workload(const struct plan *plan, const char *workload);

bool peers_can_share_context(const struct device *first, const struct device *second);
/* A new array, as an assignment has it. */
json_t *peers_ids(const struct peers *peers);
/* Names all the devices in a record of `peer`, in its `peers` and in its words. Others stay as they are. */
void peers_name_in(const struct peers *peers, const struct device *own, struct failure *failure);
