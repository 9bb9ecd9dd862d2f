/* Work that several devices do on the same memory, and whose whole result the host can tell beforehand. */
#ifndef SVMSOAK_PEER_H
#define SVMSOAK_PEER_H

#ifndef __OPENCL_VERSION__
#include "kernels/pattern.h"
#endif

struct chain_node {
	GLOBAL struct chain_node *next;
	u64 value;
};

/* The kernel is given only the heads: a node for each chain, which points at its first. A walk reverses a chain. */
struct chain_walk {
	u64 key;
	u32 chains;
	u32 length;
};

/* It keeps any error that the value had, and two walks in the wrong order give another result. */
static inline u64 chain_value(u64 old, u64 key, u32 place)
{
	return old * 5 + stream_word(key, place);
}

/* The words before the counters, which tell whether two devices were at work at once. */
#define SUM_LAST_ADDER 0
#define SUM_ADDER_CHANGES 1
#define SUM_FIRST_COUNTER 2
#define SUM_TILE_ADDS 1024

/* Add number n goes to counter n modulo their number. */
struct sum_job {
	u64 key;
	u32 counters;
	u32 adder; /* tells the devices apart, and is not 0 */
};

static inline u32 sum_operand(struct sum_job job, u32 add)
{
	return (u32)stream_word(job.key, add) | 1;
}

#endif
