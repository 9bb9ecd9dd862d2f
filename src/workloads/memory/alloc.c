/* Every allocation is checked for alignment and overlap as it is made (opencl/memory.c). This adds the churn. */
#include "base/clock.h"
#include "harness/verify/oracle.h"
#include "harness/workload.h"
#include "opencl/allocators.h"

enum {
	MAX_ALIVE = 32,
	LONG_LIVED = 8, /* these slots stay as they are for the whole round, to show damage from the churn */
	ALLOCATIONS = 96,
	ALLOCATIONS_IN_A_BURST = 32,
	HANDOVER_USEC = 100, /* for a waiting thread to wake up */
};

#define MAX_ORDINARY (256 * KIB + 1)

struct slot {
	struct block block;
	struct image image;
};

static pthread_mutex_t burst_lock = PTHREAD_MUTEX_INITIALIZER;

/*
 * A driver that allocates for one thread at a time is a quarter slower while other threads make calls. There threads
 * allocate in bursts, one after the other, except in one round of 32.
 */
static bool goes_in_bursts(const struct round *round)
{
	return allocator_is_serialized(round->queues) && round->number % 32 != 3;
}

static void begin_burst(struct round *round)
{
	if (goes_in_bursts(round))
		activity_lock(round->queues->activity, &burst_lock);
}

static void end_burst(struct round *round)
{
	if (!goes_in_bursts(round))
		return;
	pthread_mutex_unlock(&burst_lock);
	clock_sleep(HANDOVER_USEC);
}

static int allocate_slot(struct round *round, struct slot *slot, uint64_t size)
{
	struct rng *rng = &round->rng;
	slot->block = (struct block){ .kind = round->kind, .size = size, .gives_hints = true };
	slot->block.alignment = (1U << rng_below(rng, 9)) / 2;
	slot->block.denied = rng_denial(rng, round->kind);
	slot->image = oracle_background(rng, rng_below(rng, size));
	return oracle_create(round, &slot->block, &slot->image);
}

static int verify_and_free(struct round *round, struct slot *slot)
{
	if (!slot->block.pointer)
		return 0;
	const int r = oracle_check(round, &slot->block, &slot->image);
	block_free(round->queues, &slot->block);
	round->tally.operations++;
	return r;
}

static int churn(struct round *round, struct slot *slots, uint64_t largest, uint64_t first_size)
{
	struct rng *rng = &round->rng;
	/* All threads favour the same size, so an address that one frees is soon another's. */
	const uint64_t common_size = smaller(largest, 4 * KIB << round->number / 64 % 6);
	int r = allocate_slot(round, &slots[0], first_size);
	for (uint32_t made = 1; made < ALLOCATIONS && r == 0 && !round->state->stopping; made++) {
		struct slot *slot =
			&slots[made < MAX_ALIVE ? made : LONG_LIVED + rng_below(rng, MAX_ALIVE - LONG_LIVED)];
		if (made % ALLOCATIONS_IN_A_BURST == 0) {
			end_burst(round);
			begin_burst(round);
		}
		r = verify_and_free(round, slot);
		if (r == 0)
			r = allocate_slot(round, slot, rng_one_in(rng, 3) ? common_size : rng_size(rng, largest));
		if (r == 0 && made == ALLOCATIONS / 2 && round->number % 4 == 0)
			r = queues_renew(round->queues);
	}
	return r;
}

static int alloc_round(struct round *round)
{
	const uint64_t pool_size = round->state->pool.size;
	const uint64_t largest = round_cap(round, smaller(MAX_ORDINARY, pool_size / 4 / MAX_ALIVE));
	const uint64_t ordinary_bytes = largest * MAX_ALIVE;
	const uint64_t room = round_cap(round, smaller(round_room(round), pool_size - ordinary_bytes));
	const uint64_t first_size =
		round->number % 2 ? rng_large_size(&round->rng, room) : rng_size(&round->rng, largest);
	round_reserve(round, ordinary_bytes + first_size);

	struct slot slots[MAX_ALIVE] = { 0 };
	begin_burst(round);
	int r = churn(round, slots, largest, first_size);
	/* Whatever went wrong, those that are left are verified before they are freed. */
	for (size_t i = MAX_ALIVE; i > 0; i--) {
		const int verified = verify_and_free(round, &slots[i - 1]);
		r = r < 0 ? r : verified;
	}
	end_burst(round);
	return r;
}

const struct workload workload_alloc = {
	.name = "alloc",
	.summary =
		"Allocate and free from all threads: each block is aligned, overlaps no other and keeps its contents",
	.needs = CAN_BE_POINTED_AT,
	.kernels = { oracle_kernels },
	.run = alloc_round,
};
