/* The thread that obeys the supervisor and reports to it. It never enters the driver, so a hang cannot silence it. */
#pragma once

#include "protocol/heartbeat.h"
#include "worker/schedule.h"
#include "worker/stats.h"

struct control_thread {
	struct heartbeat *heartbeat;
	struct device_state *state;
	struct stats *stats;
	struct schedule *schedule;
};

/* The thread runs until the process ends. If it cannot be started, the supervisor is told why. */
int control_thread_start(struct control_thread control);
