#pragma once

#include "workloads/round.h"

struct workload {
	const char *name;
	const char *summary;
	uint32_t needs;                             /* capabilities of the memory kind */
	const struct kernel_source *const *kernels; /* ends with NULL */
	bool covers_field;                          /* rather than working in the pool */
	bool races_host;
	/*
	 * A mismatch is a finding, reported on the spot. A negative result means that the round could not be judged:
	 * -ENOMEM for want of memory, -EBADMSG after a finding that spoils it, -EIO in a broken context.
	 */
	int (*run)(struct round *round);
};

enum {
	MOST_WORKLOADS = 32
};

/* Ends with NULL. */
extern const struct workload *const workloads[];

/* Why the workload cannot run on this kind of this device, or NULL if it can. */
const char *workload_obstacle(const struct workload *workload, const struct memory_kind *kind,
			      const struct target *target);

static inline bool can_race_host(const struct memory_kind *kind, const struct target *target)
{
	return memory_kind_can(kind, CAN_HOST_RACE) && target->host_atomics_language;
}
