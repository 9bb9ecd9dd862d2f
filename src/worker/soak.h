/* One worker's life on one device: set up, run the threads, verify what is left, tear down. */
#pragma once

#include "harness/resident.h"
#include "opencl/target_list.h"
#include "protocol/heartbeat.h"
#include "sensors/card.h"
#include "worker/budget.h"
#include "worker/schedule.h"
#include "worker/stats.h"
#include "workloads/list.h"

/* What the supervisor asks of this worker. */
struct assignment {
	struct plan plan; /* its duration is the time that is left, and its threads are a number */
	char device_id[NAME_SIZE];
	uint64_t host_share;
	uint64_t first_round;
	bool has_failed;
	bool paused;
	json_t *set_aside; /* pairs to leave out */
	json_t *replay;    /* the only rounds to run, or NULL */
};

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

/* Takes its order from the channel, and tells the outcome there. */
void soak_run(struct heartbeat *heartbeat);
