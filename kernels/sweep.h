/* What the host tells the kernels of sweep and heat. */
#ifndef SVMSOAK_SWEEP_H
#define SVMSOAK_SWEEP_H

#ifndef __OPENCL_VERSION__
#include "kernels/pattern.h"
#endif

#define SWEEP_TILE_WORDS 2048

/* A pattern with one word spoiled on purpose. The checking kernel is not told which, and must find it. */
struct canary_pattern {
	struct pattern pattern;
	u64 canary_mask;
	u64 canary_index;
};

struct sweep_job {
	struct pattern before;
	struct canary_pattern after;
	u32 checks;
	u32 writes;
	/* Tile t is at (first + t * step) modulo the number of tiles, which has no factor in common with step. */
	u32 first;
	u32 step;
	u32 intensity;
	u32 flawed_word; /* the arithmetic of the pair of words that begins here is spoiled on purpose */
};

/*
 * Heat is steps of x = x * x + HEAT_CONSTANT, which stays within 2 of zero and blows up any error. They are done twice:
 * on what was read, and on what should have been.
 */
#define HEAT_CONSTANT (-1.9F)
#define HEAT_START_OFFSET 1.5F
#define HEAT_MARK ((u64)1 << 63) /* in a mismatch's offset, beside the number of the pair's first word */

#define AUDIT_WORDS 512
#define AUDIT_STEPS 256

/* Every tile heats up the same words of one stream, and the table has the results that are due. */
struct heat_audit {
	u64 key;
	u64 flawed_word; /* counted through all tiles; its result is spoiled on purpose */
};

/* Of a float from 1 to 2. */
static inline u32 heat_start_bits(u32 data)
{
	return data >> 9 | 0x3F800000U;
}

#endif
