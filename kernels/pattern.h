/*
 * What memory should hold, as a pure function of a key and a place. Host and device both compile this file and the
 * other headers here, so they keep to what C and OpenCL C have in common, and their structures have no padding.
 */
#ifndef SVMSOAK_PATTERN_H
#define SVMSOAK_PATTERN_H

#ifdef __OPENCL_VERSION__
typedef uchar u8;
typedef uint u32;
typedef ulong u64;
#define GLOBAL __global
#else
#include <stdbool.h>
#include <stdint.h>
typedef uint8_t u8;
typedef uint32_t u32;
typedef uint64_t u64;
#define GLOBAL
#endif

#define ALL_ONES (~(u64)0)
#define STREAM_SPREAD 0x9E3779B97F4A7C15UL
#define STREAM_MIX 0xD6E8FEB86659FD93UL

/* For one key, no two places share a word. Cheap enough to keep up with the fastest memory. */
static inline u64 stream_word(u64 key, u64 place)
{
	u64 word = (place + key) * STREAM_SPREAD;
	word ^= word >> 32;
	word *= STREAM_MIX;
	return word ^ (word >> 32);
}

enum pattern_style {
	STYLE_RANDOM,
	STYLE_ADDRESS,
	STYLE_SOLID,
	STYLE_WALKING,
	STYLE_CHECKERBOARD,
	STYLE_MODULO,
};

/* Not a power of two, so the odd word out falls on every column of a cache line in turn. */
#define MODULO_STRIDE 20

struct pattern {
	u64 key;
	u64 inversion; /* zero or ALL_ONES */
	u32 block;
	u32 style;
};

static inline u64 styled_word(u32 style, struct pattern pattern, u32 index)
{
	const u64 place = (u64)pattern.block << 32 | index;
	switch (style) {
	case STYLE_ADDRESS:
		return (place << 3) ^ pattern.key;
	case STYLE_SOLID:
		return pattern.key;
	case STYLE_WALKING:
		return (u64)1 << ((index + (u32)pattern.key) % 64);
	case STYLE_CHECKERBOARD:
		return (index + (u32)pattern.key) % 2 ? 0xAAAAAAAAAAAAAAAAUL : 0x5555555555555555UL;
	case STYLE_MODULO:
		return index % MODULO_STRIDE == (u32)pattern.key % MODULO_STRIDE ? pattern.key : ~pattern.key;
	default:
		return stream_word(pattern.key, place);
	}
}

static inline u64 pattern_word(struct pattern pattern, u32 index)
{
	return styled_word(pattern.style, pattern, index) ^ pattern.inversion;
}

#endif
