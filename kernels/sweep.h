#ifndef SVMSOAK_SWEEP_H
#define SVMSOAK_SWEEP_H

#ifndef __OPENCL_VERSION__
#include "kernels/pattern.h"
#endif

#define SWEEP_TILE_WORDS 2048

/* A pattern with one word spoiled on purpose. Writing plants it; checking knows nothing of it and must find it. */
struct planted_pattern {
	struct pattern pattern;
	u64 plant_mask;
	u64 plant_index;
};

struct sweep_job {
	struct pattern before;
	struct planted_pattern after;
	u32 checks;
	u32 writes;
	/* Tile t is at (first + t * step) modulo the number of tiles, which has no factor in common with step. */
	u32 first;
	u32 step;
};

#endif
