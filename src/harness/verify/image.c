#include "harness/verify/image.h"

#include <stddef.h>

#include "base/macros.h"

uint8_t span_byte(struct span span, uint64_t offset)
{
	return (uint8_t)(span_word(span, round_down(offset, 8)) >> offset % 8 * 8);
}

bool overlay_edges_show(const struct overlay *overlay, const struct image *image)
{
	const struct span background = { .key = image->key };
	const uint64_t begin = overlay->span.begin;
	const uint64_t edges[] = { begin - 1, begin, begin + overlay->length - 1, begin + overlay->length };
	for (size_t i = 0; i < COUNT_OF(edges); i++) {
		const uint8_t canary = edges[i] == image->canary_offset ? image->canary_mask : 0;
		if (span_byte(overlay->span, edges[i]) == (span_byte(background, edges[i]) ^ canary))
			return false;
	}
	return true;
}
