/* One worker's life on one device: set up, run the threads, verify what is left, tear down. */
#pragma once

#include "harness/resident.h"
#include "opencl/target_list.h"
#include "protocol/heartbeat.h"
#include "protocol/message.h"
#include "sensors/card.h"
#include "worker/budget.h"
#include "worker/schedule.h"
#include "worker/stats.h"
#include "workloads/list.h"

/* How far the resident set has come. */
struct supply {
	struct budget_request request;
	struct budget budget; /* its `resident set` is what is still to be allocated */
	bool was_refused;
};

struct soak {
	struct assignment assignment;
	struct heartbeat *heartbeat;
	struct target_list targets;
	struct kind_list kinds;
	struct card card;
	struct context context;
	struct queues queues; /* the first thread's, for set-up and the last check */
	struct device_state state;
	struct resident_set resident;
	struct supply supply;
	struct schedule schedule;
	struct stats stats;
};

/* Sends the outcome to the supervisor. */
void soak_run(struct heartbeat *heartbeat, const struct assignment *assignment);
