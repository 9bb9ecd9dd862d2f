/* One round of one workload on one kind of memory, as the thread that runs it sees it. */
#pragma once

#include "config/plan.h"
#include "harness/compute_state.h"
#include "harness/heat_control.h"
#include "harness/pool.h"
#include "harness/rate_meter.h"
#include "harness/rng.h"
#include "model/counters.h"
#include "model/measures.h"
#include "opencl/device_group.h"
#include "opencl/kernel.h"
#include "opencl/kinds.h"

/* A context for user events, used by one thread at a time: nothing may be released beside an unset user event. */
struct event_context {
	pthread_mutex_t lock;
	struct context context;
	struct queues queues;
};

/* The worker supplies these, since the harness may not read sensors itself. */
struct card_sensors {
	void *card;
	struct maybe (*room)(void *card);      /* free bytes, less what the driver needs */
	bool (*is_at_power_limit)(void *card); /* not thread-safe */
};

enum group_kind {
	GROUP_NONE,
	GROUP_OF_PEERS,
	GROUP_OF_SUB_DEVICES,
	GROUP_KIND_COUNT,
};

/* What all rounds on a device share. */
struct device_state {
	const struct plan *plan;
	const struct memory_kind *kinds[MAX_KINDS]; /* those that the plan selects and the device offers */
	size_t kind_count;
	struct pool pool;
	struct resident_set *resident;
	struct event_context event_context;
	struct device_group groups[GROUP_KIND_COUNT];
	struct card_sensors card_sensors;
	struct card_sensors peer_sensors; /* tells only the room, of the fullest of the peers */
	struct heat_control control;
	struct compute_state compute;
	struct rate_meter sweep_rate;
	_Atomic bool stopping; /* a long round should verify what it has and return */
	_Atomic bool paused;
};

/* Idles the thread while the run is paused. Its queue set must have nothing pending. */
void device_state_rest(const struct device_state *state, struct activity *activity);

/* Asking a card for more than it has free can hang it, and others may have taken some since the budget was made. */
bool card_has_room(const struct card_sensors *sensors, struct activity *activity, uint64_t bytes);

static inline bool device_state_has_room(const struct device_state *state, struct activity *activity, uint64_t bytes)
{
	return card_has_room(&state->card_sensors, activity, bytes);
}

struct round {
	struct device_state *state;
	struct queues *queues;
	const char *workload;
	const struct memory_kind *kind;
	uint64_t number;
	uint32_t part;     /* a round that covers the resident set comes in one part a chunk */
	uint64_t own_turn; /* tells one turn of its workload from another; 0 if other workloads run beside it */
	bool is_alone;     /* neither another workload nor the background load was running when it began */

	struct rng rng; /* the source of all choices; fixed by seed, workload, kind, number and part */
	struct counters tally;
	uint64_t reserved;        /* bytes that it holds of the pool */
	uint64_t pool_covered;    /* the most bytes of the pool that it verified at once, without borrowed ones */
	uint64_t refused_size;    /* of the allocation that could not be had */
	struct measures measured; /* rates that this round achieved with the unit or the link to itself */
	bool has_reported;
};

/* Seeds the round and shows it in the heartbeat. The caller has set the members down to `is_alone`. */
void round_begin(struct round *round);
void round_end(struct round *round);

/* Swaps what the round holds of the pool for this much. It must have freed what it allocated before. */
void round_reserve(struct round *round, uint64_t bytes);
/* The size of the largest allocation that fits both the pool and the device. */
uint64_t round_room(const struct round *round);
/* `bytes`, or the plan's max_size if that is less. */
uint64_t round_cap(const struct round *round, uint64_t bytes);

/*
 * Allocates the block and gives it its first contents. A refusal is counted and tried again after a back-off, and so is
 * a faulty address, which is reported; -ENOMEM or -EBADMSG if that persists. On error the block is not allocated.
 * With no `write` its contents are left undefined.
 */
typedef int first_write(struct round *round, const struct block *block, const void *contents);
int round_obtain(struct round *round, struct block *block, first_write *write, const void *contents);

first_write first_write_from_host;

/* Access flags for an allocation of this kind, as capabilities to give up; often none. */
uint32_t rng_denial(struct rng *rng, const struct memory_kind *kind);

/* Moves the round to the user-event context, before it reserves anything. Returns the queue set to go back to. */
struct queues *round_enter_event_context(struct round *round);
void round_leave_event_context(struct round *round, struct queues *own_queues);

/* Reports only the round's first failure, for checks where later ones would just be its consequences. */
void round_report_once(struct round *round, struct failure *failure);
/* A finding whose check is named after the workload, such as "fill.guard". */
struct failure round_finding(const struct round *round, const char *check);
