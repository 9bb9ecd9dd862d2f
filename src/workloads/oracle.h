/* Gives an allocation known contents, and later says whether it holds what the commands since then should have left. */
#pragma once

#include "kernels/image.h"
#include "workloads/round.h"

enum {
	MOST_OVERLAYS = 1024
};

/* What one command puts over the background. */
struct overlay {
	struct span span;
	uint64_t length;
};

struct image {
	uint64_t key; /* of the background */
	/* One byte of the background is written wrong, and a checking kernel must find it. A zero mask plants none. */
	uint64_t plant_offset;
	uint8_t plant_mask;
	const struct overlay *overlays; /* in ascending order, with background between them */
	uint32_t overlay_count;
	const char *command; /* what made them, for messages */
};

extern const struct kernel_source *const oracle_kernels[];

/* A fresh background with a plant at this offset. */
struct image oracle_background(struct dice *dice, uint64_t plant_offset);

uint8_t span_byte(struct span span, uint64_t offset);
/* Whether the overlay differs from the background at its first and last byte and just outside, so an error of one
 * shows. */
bool overlay_edges_show(const struct overlay *overlay, const struct image *image);

/* Allocates the block and writes the image's background. */
int oracle_create(struct round *round, struct block *block, const struct image *image);
/* Writes the background over what the block held. */
int oracle_paint(struct round *round, const struct block *block, const struct image *image);
/* For a fill whose place and period are set. */
void overlay_choose_pattern(struct dice *dice, struct overlay *fill, const struct image *image);
int overlay_fill(struct round *round, const struct block *block, const struct overlay *fill);
/* Compares every byte, on the device if it may read them, and a sample on the host as well. */
int oracle_check(struct round *round, const struct block *block, const struct image *image);
/* Compares one range on the host, while other commands on the block may be under way. */
int oracle_check_on_host(struct round *round, const struct block *block, const struct image *image, uint64_t offset,
			 uint64_t length);
