/*
 * One thread obeys the supervisor and reports to it, and a second idles the load while the supervisor does not run.
 * Neither enters the driver, so a hang cannot silence them.
 */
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

/* They run until the process ends. If they cannot be started, the supervisor is told why. */
int control_thread_start(struct control_thread parts);
