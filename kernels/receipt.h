/* How a kernel proves that it ran whole, and tells what it found. */
#ifndef SVMSOAK_RECEIPT_H
#define SVMSOAK_RECEIPT_H

#ifndef __OPENCL_VERSION__
#include "kernels/pattern.h"
#endif

#define MAX_GROUPS 65536
#define RECEIPT_ENTRIES 8

/* A kernel's work comes in tiles. Group g does tiles g, g + groups, and so on. */
struct launch {
	u32 slot;
	u32 nonce;
	u32 groups;
	u32 tiles;
};

struct mismatch {
	u64 offset; /* in bytes, of an eight-byte word */
	u64 expected;
	u64 actual;
};

struct receipt {
	u32 stamp; /* each group adds 1, and the nonce and the number of every tile that it did */
	u32 mismatches;
	struct mismatch entries[RECEIPT_ENTRIES];
};

#ifdef __OPENCL_VERSION__

/* Every kernel starts with these parameters, and ends with a job of its own type. */
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
#define COMMON_PARAMETERS                                                                                              \
	GLOBAL u8 *data, GLOBAL const u64 *table, GLOBAL struct receipt *receipts, struct launch launch

/* Runs `call` for each `tile` of this group, then stamps the receipt from a work-item that changes with the group. */
#define FOR_TILES_THEN_STAMP(call)                                                                                     \
	u32 stamp = 1;                                                                                                 \
	for (u32 tile = get_group_id(0); tile < launch.tiles; tile += launch.groups) {                                 \
		call;                                                                                                  \
		stamp += launch.nonce + tile;                                                                          \
	}                                                                                                              \
	if (get_local_id(0) == (get_group_id(0) + launch.nonce) % GROUP_SIZE)                                          \
	atomic_add(&receipts[launch.slot].stamp, stamp)

static inline void receipt_note(GLOBAL struct receipt *receipt, u64 offset, u64 expected, u64 actual)
{
	const u32 entry = atomic_inc(&receipt->mismatches);
	if (entry < RECEIPT_ENTRIES) {
		receipt->entries[entry].offset = offset;
		receipt->entries[entry].expected = expected;
		receipt->entries[entry].actual = actual;
	}
}

#else

/* For code that the host runs too. */
static inline void receipt_note(struct receipt *receipt, u64 offset, u64 expected, u64 actual)
{
	if (receipt->mismatches < RECEIPT_ENTRIES)
		receipt->entries[receipt->mismatches] = (struct mismatch){ offset, expected, actual };
	receipt->mismatches++;
}

#endif
#endif
