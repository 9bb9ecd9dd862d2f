/* A transform changes every byte, and keeps any error that the byte had, so the next comparison still finds it. */
#ifndef SVMSOAK_TRANSFORM_H
#define SVMSOAK_TRANSFORM_H

#ifndef __OPENCL_VERSION__
#include "kernels/pattern.h"
#endif

#define TRANSFORM_TILE_BYTES 4096

struct transform {
	u64 offset;
	u64 source_offset;
	u64 length;
	u32 key;
	u32 has_source;
	u32 delay;   /* steps of useless work before the last tile */
	u32 zero;    /* which a compiler cannot know, so it has to do that work */
	u32 granule; /* if not 0, only every other piece of this size is changed, as many times as `passes` says */
	u32 passes;
};

static inline u32 waste_time(struct transform job)
{
	u64 state = job.key;
	for (u32 step = 0; step < job.delay; step++)
		state = stream_word(state, step);
	return (u32)state & job.zero;
}

/* Two transforms in the wrong order give another result. */
static inline u8 transform_byte(u8 old, u8 added, u32 key, u32 index)
{
	return (u8)(old * 5 + added + ((index * 0x9E3779B1U + key) >> 24 | 1));
}

/* Side 0 is the device's, and side 1 the host's. */
static inline void transform_granules(volatile GLOBAL u8 *bytes, struct transform job, u32 side, u32 begin, u32 end,
				      u32 step)
{
	for (u32 pass = 0; pass < job.passes; pass++)
		for (u32 i = begin; i < end; i += step)
			if (i / job.granule % 2 == side)
				bytes[i] = transform_byte(bytes[i], 0, job.key + pass, i);
}

#endif
