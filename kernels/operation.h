/*
 * The frame of the kernels that test one arithmetic operation. Every tile does the same items and leaves a digest of
 * all their results, so a tile whose digest differs ran on a faulty unit. One tile also leaves results for the host.
 */
#ifndef SVMSOAK_OPERATION_H
#define SVMSOAK_OPERATION_H

#ifndef __OPENCL_VERSION__
#include "kernels/pattern.h"
#endif

#define OPERATION_SAMPLES 512
#define MAX_RESULT_TILES 3072
#define UNKNOWN_UNIT 0xFFFFFFFFU

/* A matrix register is (random & keep) + base, which leaves out infinities and NaNs. */
struct operand_mask {
	u32 keep;
	u32 base;
};

struct operation_job {
	u64 key;     /* of the operands */
	u64 factor;  /* the bits of a chain's multiplier: a third operand in registers would slow FP64 down */
	u32 code;    /* tells the kernel which operation */
	u32 steps;   /* items for each work-item; item n is done by work-item n % GROUP_SIZE */
	u32 repeats; /* of the operation within an item, each on the result of the last; odd */
	u32 sample_tile;
	u32 canary_tile; /* adds 1 to its digest */
	u32 sign_bits;   /* of the numbers in a matrix register */
	struct operand_mask a, b, c;
};

struct tile_result {
	u64 digest;
	u64 unit; /* the compute unit that ran the tile, or UNKNOWN_UNIT */
};

/* These kernels need no table, and write this into its buffer. */
struct tile_results {
	struct operation_job job; /* the host adds it for the kernel of heat, which does the first items again */
	/* Of the first items. */
	u64 samples[OPERATION_SAMPLES];
	u64 folded[OPERATION_SAMPLES];
	struct tile_result tiles[MAX_RESULT_TILES];
};

/* One-to-one in each argument, so no wrong result is lost. */
static inline u64 fold_word(u64 digest, u32 word)
{
	return digest * STREAM_SPREAD + word;
}

#ifdef __OPENCL_VERSION__

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")
#define TILE_RESULTS ((GLOBAL struct tile_results *)table)

INLINE u32 compute_unit(void)
{
	u32 unit = UNKNOWN_UNIT;
#ifdef HAS_PTX
	asm volatile("mov.u32 %0, %%smid;" : "=r"(unit));
#endif
	return unit;
}

/* `folded` stands for all that the item computed, and `sample` is a part of it. */
struct item_result {
	u64 sample;
	u64 folded;
};

/* These launches have a group for each tile. One work-item leaves the tile's result, and stamps the receipt. */
INLINE void finish_tile(GLOBAL const u64 *table, GLOBAL struct receipt *receipts, struct launch launch, u64 digest)
{
	const u32 tile = get_group_id(0);
	if (tile < launch.tiles)
		TILE_RESULTS->tiles[tile] = (struct tile_result){ digest, compute_unit() };
	atomic_add(&receipts[launch.slot].stamp, 1 + (tile < launch.tiles ? launch.nonce + tile : 0));
}

INLINE u64 sum_digests(__local const u64 *digests)
{
	u64 sum = 0;
	for (u32 i = get_local_id(0); i < GROUP_SIZE; i++)
		sum += digests[i];
	return sum;
}

/* Adds 0. It hides that all work-items loop equally long, which PoCL 7.1 miscompiles. */
#define SEEMINGLY_VARYING(count, key) ((count) + ((key) + get_local_id(0) == ALL_ONES))

/* The body of a kernel. `call` gives the item_result of `item`. */
#define RUN_OPERATION(call)                                                                                            \
	__local u64 digests[GROUP_SIZE];                                                                               \
	const u32 own_tile = get_group_id(0);                                                                          \
	u64 digest = 0;                                                                                                \
	for (u32 item = get_local_id(0); item < job.steps * GROUP_SIZE; item += GROUP_SIZE) {                          \
		const struct item_result result = call;                                                                \
		digest = stream_word(digest, result.folded);                                                           \
		if (own_tile == job.sample_tile && item < OPERATION_SAMPLES) {                                         \
			TILE_RESULTS->samples[item] = result.sample;                                                   \
			TILE_RESULTS->folded[item] = result.folded;                                                    \
		}                                                                                                      \
	}                                                                                                              \
	digest += own_tile == job.canary_tile && get_local_id(0) == job.key % GROUP_SIZE;                              \
	digests[get_local_id(0)] = digest;                                                                             \
	barrier(CLK_LOCAL_MEM_FENCE);                                                                                  \
	if (get_local_id(0) == 0)                                                                                      \
	finish_tile(table, receipts, launch, sum_digests(digests))

#else
#define UNROLLED
#endif
#endif
