#include "base/clock.h"
#include "harness/resident.h"
#include "harness/workload.h"

/* With less memory the caches and the launches set the rate, and with fewer threads the device waits for the host. */
#define MIN_BYTES_TO_MEASURE (4 * GIB)
#define MIN_THREADS_TO_MEASURE 4

/* Every other style gives each place a word of its own, so aliased memory never hides for long. */
static const enum pattern_style rotation[] = {
	STYLE_ADDRESS, STYLE_SOLID,        STYLE_RANDOM, STYLE_WALKING,
	STYLE_ADDRESS, STYLE_CHECKERBOARD, STYLE_RANDOM, STYLE_MODULO,
};

static void measure(struct round *round, uint64_t began)
{
	struct device_state *state = round->state;
	const struct target *target = round->queues->context->target;
	if (state->resident->bytes < MIN_BYTES_TO_MEASURE || state->plan->threads < MIN_THREADS_TO_MEASURE ||
	    device_is_cpu(&target->device))
		return;
	if (round->is_alone && block_covers_device(&(struct block){ .kind = round->kind }, target))
		round->measured.of[MEASURE_SWEEP] =
			rate_meter_add(&state->sweep_rate, round->tally.bytes_moved, began, clock_usec());
	else
		rate_meter_restart(&state->sweep_rate, clock_usec());
}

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
	const uint64_t began = clock_usec();
	const int r = chunk_sweep(round, chunk, passes, COUNT_OF(passes));
	measure(round, began);
	return r;
}

const struct workload workload_sweep = {
	.name = "sweep",
	.summary = "Check and rewrite the whole budget at full bandwidth, with rotating patterns",
	.needs = CAN_RUN_KERNELS,
	.kernels = { sweep_kernels },
	.alone_usec = 200 * MSEC,
	.covers_resident = true,
	.run = sweep_round,
};
