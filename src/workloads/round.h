/* One round of one workload on one kind of memory, as the thread that runs it sees it. */
#pragma once

#include "model/counters.h"
#include "model/plan.h"
#include "opencl/kernel.h"
#include "workloads/dice.h"
#include "workloads/pool.h"

/* What all rounds on a device share. */
struct ground {
	const struct plan *plan;
	const struct memory_kind *kinds[MOST_KINDS]; /* those that the plan selects and the device offers */
	size_t kind_count;
	struct pool pool;
	struct field *field;
	_Atomic bool stopping; /* a long round should verify what it has and return */
	_Atomic bool paused;
};

/* Idles the thread while the run is paused. Its lane must have nothing pending. */
void ground_rest(const struct ground *ground, struct activity *activity);

struct round {
	struct ground *ground;
	struct lane *lane;
	const char *workload;
	const struct memory_kind *kind;
	uint64_t number;
	uint32_t part; /* a round that covers the field comes in one part a plot */

	struct dice dice; /* fixed by the seed and the four members above, and the only source of a round's choices */
	struct counters tally;
	uint64_t reserved;     /* of the pool */
	uint64_t pool_covered; /* the most of it that was verified at once */
	uint64_t refused_size; /* of the allocation that could not be had */
};

/* The caller has set the members down to `part`. */
void round_begin(struct round *round);
void round_end(struct round *round);

/* Swaps what the round holds of the pool for this much. It must have freed what it allocated before. */
void round_reserve(struct round *round, uint64_t bytes);
/* The most that one allocation can have. */
uint64_t round_room(const struct round *round);
/* `bytes`, or the plan's max_size if that is less. */
uint64_t round_cap(const struct round *round, uint64_t bytes);

/*
 * Allocates the block and gives it its first contents. A refusal is counted and tried again after a back-off, and so is
 * a faulty address, which is reported; -ENOMEM or -EBADMSG if that persists. On error the block is not allocated.
 */
typedef int first_write(struct round *round, const struct block *block, const void *contents);
int round_obtain(struct round *round, struct block *block, first_write *write, const void *contents);

/* A finding whose check is named after the workload, such as "fill.guard". */
struct failure round_finding(const struct round *round, enum failure_class category, const char *check);
