/*
 * The operands of NVIDIA's matrix instructions. The 32 work-items of a warp hold 16 rows of A in four registers each,
 * and 8 columns of B in two. In every format but FP64 a row or a column is 32 bytes, in two halves.
 */
#ifndef SVMSOAK_MATRIX_H
#define SVMSOAK_MATRIX_H

#ifndef __OPENCL_VERSION__
#include "kernels/operation.h"
#endif

enum matrix_format {
	MATRIX_F16,
	MATRIX_BF16,
	MATRIX_TF32,
	MATRIX_INT8,
	MATRIX_E4M3,
	MATRIX_E5M2,
	MATRIX_F64,
};

#define WARP_SIZE 32
/* A block is 8 columns of B: the first register of each work-item of a warp, then the second. */
#define BLOCK_WORDS (2 * WARP_SIZE)
/* mma multiplies A by each of these blocks, into separate sums. */
#define MMA_BLOCKS 8
/* wgmma takes this many blocks at once, from local memory. Its products with several such B go into one sum. */
#define WGMMA_BLOCKS 16
#define WGMMA_DEPTH 4

/* In a pass of heat, a work-group does one item with so many tiles of memory. */
#define HEAT_TILES_PER_GROUP 32
/* A wrong item's offset in the receipt has HEAT_MARK, its compute unit above bit 32, and its work-item below. */
#define HEAT_UNIT_MASK 0xFFFFU

static inline u32 masked_word(u64 key, u64 place, struct operand_mask mask)
{
	return ((u32)stream_word(key, place) & mask.keep) + mask.base;
}

static inline u32 matrix_a(struct operation_job job, u32 item, u32 index)
{
	return masked_word(job.key, (u64)index << 32 | item, job.a);
}

/* mma has a new B for every item of a warp, and `version` is the first of those. For wgmma it is 0. */
static inline u32 matrix_b(struct operation_job job, u32 version, u32 index)
{
	return masked_word(job.key, (u64)(8 + index) << 32 | version, job.b);
}

/* What all sums of the item start from. */
static inline u32 matrix_c(struct operation_job job, u32 item)
{
	return masked_word(job.key, (u64)4 << 32 | item, job.c);
}

/* The bits of a double with one of 16 exponents. `index` is 0 for A, 1 for B and 2 for C. */
static inline u64 matrix_double(u64 key, u32 item, u32 index)
{
	return (stream_word(key, (u64)index << 32 | item) & 0x80FFFFFFFFFFFFFFUL) + 0x3F80000000000000UL;
}

#endif
