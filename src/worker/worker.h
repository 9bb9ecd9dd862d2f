/* What all parts of a soak worker share. Memory setup, the schedule and the threads each keep their own state. */
#pragma once

#include "protocol/heartbeat.h"
#include "protocol/message.h"
#include "worker/stats.h"

struct worker {
	struct assignment assignment;
	struct heartbeat *heartbeat;
	struct context context;
	struct queues queues; /* the main thread's, for set-up, replay and the last check */
	struct device_state state;
	struct stats stats;
};
