/* The expected contents of an allocation, to the byte: a sorted table of spans that ends with one at ALL_ONES. */
#ifndef SVMSOAK_IMAGE_H
#define SVMSOAK_IMAGE_H

#ifndef __OPENCL_VERSION__
#include "kernels/pattern.h"
#endif

#define IMAGE_TILE_WORDS 2048

/* Bytes of the stream with this key: from `shift` bytes further on, or its first `period` bytes over and over. */
struct span {
	u64 begin;
	u64 key;
	u64 shift;
	u64 period; /* a power of two, or 0 for none */
};

struct image_job {
	u64 size;
	u64 span_count;
	u64 canary_offset;
	u64 canary_mask; /* of one byte; only writing knows it */
};

/* `offset` is a multiple of 8, here and below. */
static inline u64 span_word(struct span span, u64 offset)
{
	if (span.period) {
		u64 word = stream_word(span.key, (offset & (span.period - 1)) / 8);
		for (u64 bits = 8 * span.period; bits < 64; bits *= 2) {
			word &= ((u64)1 << bits) - 1;
			word |= word << bits;
		}
		return word;
	}
	const u64 position = offset + span.shift;
	const u64 bits = position % 8 * 8;
	const u64 low = stream_word(span.key, position / 8);
	return bits ? low >> bits | stream_word(span.key, (position + 8) / 8) << (64 - bits) : low;
}

static inline u32 span_search(GLOBAL const struct span *spans, u32 count, u64 offset)
{
	u32 found = 0;
	while (count > 1) {
		const u32 step = count / 2;
		if (spans[found + step].begin <= offset)
			found += step;
		count -= step;
	}
	return found;
}

/* `cursor` is a span that begins at or before the offset. It moves forward only. */
static inline u64 image_word(GLOBAL const struct span *spans, u32 *cursor, u64 offset)
{
	while (spans[*cursor + 1].begin <= offset)
		++*cursor;
	u64 word = span_word(spans[*cursor], offset);
	for (u32 next = *cursor + 1; spans[next].begin < offset + 8; next++) {
		const u64 later_bytes = ALL_ONES << 8 * (spans[next].begin - offset);
		word = (word & ~later_bytes) | (span_word(spans[next], offset) & later_bytes);
	}
	return word;
}

static inline u64 image_canary_in_word(struct image_job job, u64 offset)
{
	return job.canary_offset - offset < 8 ? job.canary_mask << 8 * (job.canary_offset - offset) : 0;
}

#endif
