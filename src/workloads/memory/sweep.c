#include "harness/resident.h"
#include "harness/workload.h"

/* Every other style gives each place a word of its own, so aliased memory never hides for long. */
static const enum pattern_style rotation[] = {
	STYLE_ADDRESS, STYLE_SOLID,        STYLE_RANDOM, STYLE_WALKING,
	STYLE_ADDRESS, STYLE_CHECKERBOARD, STYLE_RANDOM, STYLE_MODULO,
};

/* A pattern and its inverse, so every bit is seen at 0 and at 1. Two sevenths of the traffic is writes. */
static int sweep_round(struct round *round)
{
	struct chunk *chunk = resident_chunk(round);
	const uint64_t lap = round->number / COUNT_OF(rotation);
	struct canary_pattern pattern = chunk_pattern(chunk, &round->rng, rotation[round->number % COUNT_OF(rotation)]);
	/* Moving inversions go between all zeros and all ones on every other lap. */
	if (pattern.pattern.style == STYLE_SOLID && lap % 2 == 0)
		pattern.pattern.key = 0;
	struct canary_pattern inverse = pattern;
	inverse.pattern.inversion = ALL_ONES;

	/* Three orders against eight styles, so each style meets each order. */
	static const enum direction orders[][3] = {
		{ ASCENDING, DESCENDING, SCATTERED },
		{ DESCENDING, ASCENDING, DESCENDING },
		{ SCATTERED, SCATTERED, ASCENDING },
	};
	const enum direction *order = orders[round->number % COUNT_OF(orders)];
	/* What waited longest, and is likeliest to be wrong, is read twice before it is overwritten. */
	const struct pass passes[] = { { NULL, order[2], 0 },
				       { &pattern, order[0], 0 },
				       { NULL, order[0], 0 },
				       { &inverse, order[1], 0 },
				       { NULL, order[2], 0 } };
	return chunk_sweep(round, chunk, passes, COUNT_OF(passes));
}

const struct workload workload_sweep = {
	.name = "sweep",
	.summary = "Check and rewrite the whole budget at full bandwidth, with rotating patterns",
	.needs = CAN_RUN_KERNELS,
	.kernels = { sweep_kernels },
	.covers_resident = true,
	.run = sweep_round,
};
