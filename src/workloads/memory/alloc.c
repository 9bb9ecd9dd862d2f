/* Every allocation is checked for alignment and overlap as it is made (opencl/memory.c). This adds the churn. */
#include "harness/verify/oracle.h"
#include "harness/workload.h"

enum {
	MAX_ALIVE = 32,
	LONG_LIVED = 8, /* these slots stay as they are for the whole round, as witnesses */
	ALLOCATIONS = 96,
};

#define MAX_ORDINARY (256 * KIB + 1)

struct tenant {
	struct block block;
	struct image image;
};

static int move_in(struct round *round, struct tenant *tenant, uint64_t size)
{
	struct rng *rng = &round->rng;
	tenant->block = (struct block){ .kind = round->kind, .size = size, .gives_hints = true };
	tenant->block.alignment = (1U << rng_below(rng, 9)) / 2;
	tenant->block.denied = rng_denial(rng, round->kind);
	tenant->image = oracle_background(rng, rng_below(rng, size));
	return oracle_create(round, &tenant->block, &tenant->image);
}

static int move_out(struct round *round, struct tenant *tenant)
{
	if (!tenant->block.pointer)
		return 0;
	const int r = oracle_check(round, &tenant->block, &tenant->image);
	block_free(round->queues, &tenant->block);
	round->tally.operations++;
	return r;
}

static int churn(struct round *round, struct tenant *tenants, uint64_t largest, uint64_t first_size)
{
	struct rng *rng = &round->rng;
	/* All threads favour the same size, so an address that one frees is soon another's. */
	const uint64_t common_size = smaller(largest, 4 * KIB << round->number / 64 % 6);
	int r = move_in(round, &tenants[0], first_size);
	for (uint32_t made = 1; made < ALLOCATIONS && r == 0 && !round->state->stopping; made++) {
		struct tenant *tenant =
			&tenants[made < MAX_ALIVE ? made : LONG_LIVED + rng_below(rng, MAX_ALIVE - LONG_LIVED)];
		r = move_out(round, tenant);
		if (r == 0)
			r = move_in(round, tenant, rng_one_in(rng, 3) ? common_size : rng_size(rng, largest));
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

	struct tenant tenants[MAX_ALIVE] = { 0 };
	int r = churn(round, tenants, largest, first_size);
	/* Whatever went wrong, those that are left are verified before they are freed. */
	for (size_t i = MAX_ALIVE; i > 0; i--) {
		const int moved = move_out(round, &tenants[i - 1]);
		r = r < 0 ? r : moved;
	}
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
