/* How a workload describes itself. The worker owns the loop, the clock, the threads and the skip messages. */
#pragma once

#include "harness/round.h"

struct script;

/* Whether the host works on the memory while a kernel does. In a relay the two take turns instead. */
enum host_role {
	HOST_APART,
	HOST_RACES_IF_IT_CAN,
	HOST_RACES_OR_RELAYS,
};

struct workload {
	const char *name;
	const char *summary;
	uint64_t min_pool; /* it is skipped if the pool has fewer bytes */
	/* Each ends with NULL. The later ones are for kernels that several workloads share, and may be missing. */
	const struct kernel_source *const *kernels[3];
	/* Optional. Only a workload with this list runs on pinned memory, and there it takes the place of those. */
	const struct kernel_source *const *pinned_kernels;
	/*
	 * For one that measures the device. Now and then its turn begins with so much time free of the background load;
	 * see round.is_alone. What its other rounds measure is dropped.
	 */
	uint64_t alone_usec;
	uint32_t needs; /* capabilities of the memory kind */
	enum host_role host_role;
	enum group_kind group;    /* whose members it runs on, with its kernels there in place of the main context */
	bool sets_power;          /* the background load rests in its turns */
	bool on_one_kind;         /* the kind makes no difference, so `kinds = all` runs it on the first only */
	bool covers_resident;     /* rather than working in the pool */
	bool runs_alone;          /* one round at a time, while the other threads go on to other workloads */
	bool needs_event_context; /* with its kernels there too */
	bool is_steered;          /* its load adapts to the card's sensors, so a seed does not repeat it */
	bool is_unsteady;         /* its rate varies by design, so it is not watched for slowdowns */
	bool only_if_named;       /* "all" leaves it out */
	bool is_for_drivers;      /* "all" includes it only in the driver profile */
	/* Optional. Why the device cannot run it on any kind, or NULL. */
	const char *(*device_skip_reason)(const struct target *target);
	/* Optional. Why it cannot run with `room` bytes, pool and borrowed together; or NULL. */
	const char *(*budget_skip_reason)(uint64_t room, const struct target *target);
	/* Optional. A note on the part of the workload that this device cannot run, or NULL. */
	const char *(*omission)(const struct target *target);
	/* Optional. The same for what the compiler ruled out, asked after the kernels are built. */
	const char *(*unavailable)(const struct context *context);
	/* Optional. Lists the commands of a round that has just begun, without running them. */
	void (*write_script)(struct round *round, struct script *script);
	/*
	 * A mismatch is a finding, reported on the spot. A negative result means that the round could not be judged:
	 * -ENOMEM for want of memory, -EBADMSG after a finding that spoils it, -EIO in a broken context,
	 * -EBUSY if its chunk is lent, a stop cut it short or it only prepared for later rounds.
	 */
	int (*run)(struct round *round);
};

enum {
	MAX_WORKLOADS = 32
};

/* Why the workload cannot run on memory with these capabilities, or NULL if it can. */
const char *workload_unmet_need(const struct workload *workload, uint32_t capabilities);
/* Why the workload cannot run on this kind of this device, or NULL if it can. */
const char *workload_skip_reason(const struct workload *workload, const struct target *target,
				 const struct memory_kind *kind);

static inline bool can_race_host(const struct memory_kind *kind, const struct target *target)
{
	return memory_kind_can(kind, CAN_HOST_RACE) && target->language.all_devices_scope;
}
