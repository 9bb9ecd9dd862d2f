/* The job of the kernels that test a compute unit's own memories. */
#ifndef SVMSOAK_SRAM_H
#define SVMSOAK_SRAM_H

#ifndef __OPENCL_VERSION__
#include "kernels/operation.h"
#endif

/*
 * Of a work-group's local memory, and the most of its part of the cached block. Every device allows a group 32 KiB, and
 * NVIDIA's driver takes 1 KiB more for each, so this size packs well.
 */
#define SRAM_WORDS (31 * 1024 / 8)
/* Of a work-item's registers: 176 of the 255 that NVIDIA and AMD allow it. */
#define REGISTER_WORDS 88

/* A mismatch's offset holds the compute unit plus 1 above this bit, and below it counts bytes through all tiles. */
#define SRAM_UNIT_SHIFT 48

struct sram_job {
	/* Two copies, so that a compiler cannot know that what is read must be right. */
	struct pattern written;
	struct pattern expected;
	u64 canary_mask;
	u32 canary_tile;
	u32 canary_word; /* is written wrongly, for the last pass to find */
	u32 words;       /* of each tile */
	u32 passes;
};

/* Each pattern is followed by its inverse. The sweep's solid pattern of all zeros stays so. */
static inline struct pattern pattern_of_pass(struct pattern pattern, u32 tile, u32 pass)
{
	pattern.key *= pass | 1;
	pattern.key += pattern.style == STYLE_SOLID ? 0 : pass / 2;
	pattern.inversion = pass % 2 ? ALL_ONES : 0;
	pattern.block = tile;
	return pattern;
}

#endif
