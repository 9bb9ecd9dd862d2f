/*
 * Tells a worker that ran into one of the host's limits from one that the driver or the card let down. That a limit
 * exists excuses nothing: there must be a sign that the worker has just hit it.
 */
#pragma once

#include "model/failure.h"
#include "protocol/heartbeat.h"

/* What is known of a worker at the moment of a crash, a hang or a failed call. */
struct host_evidence {
	const char *recent_output; /* its standard error of the last few seconds */
	const struct heartbeat *heartbeat;
	uint64_t address_space; /* in use at the last look */
	bool got_sigkill;
	bool device_was_found; /* by an earlier worker, under the same limits */
	uint64_t oom_kills_at_start;
	uint64_t cpu_seconds;
};

/* How many processes the kernel has killed for want of memory, in cgroups too. */
uint64_t host_oom_kills(void);

/* If the host is to blame for the failure, puts the cause before its message and returns true. */
bool host_trouble_explain(const struct host_evidence *evidence, struct failure *failure);
