/* An image describes what a block should hold: a random background, and what commands have written over it. */
#pragma once

#include <stdbool.h>

#include "kernels/image.h"

enum {
	MAX_OVERLAYS = 1024
};

/* What one command puts over the background. */
struct overlay {
	struct span span;
	uint64_t length;
};

struct image {
	uint64_t key; /* of the background */
	/* One byte of the background is written wrong, and a checking kernel must find it. A zero mask means none. */
	uint64_t canary_offset;
	uint8_t canary_mask;
	const struct overlay *overlays; /* in ascending order, with background between them */
	uint32_t overlay_count;
	const char *command; /* what made them, for messages */
};

uint8_t span_byte(struct span span, uint64_t offset);
/* Whether it differs from the background on both sides of both edges, so that an off-by-one error shows. */
bool overlay_edges_show(const struct overlay *overlay, const struct image *image);
