/* Gives an allocation known contents, and later says whether it holds what the commands since then should have left. */
#pragma once

#include "harness/verify/findings.h"
#include "harness/verify/image.h"

extern const struct kernel_source *const oracle_kernels[];

/* A fresh background with a canary (a byte that is wrong on purpose, which the check must find) at this offset. */
struct image oracle_background(struct rng *rng, uint64_t canary_offset);

/* Allocates the block and writes the image's background. */
int oracle_create(struct round *round, struct block *block, const struct image *image);
/* Writes the background of a `struct image` over what the block held. */
first_write oracle_write_background;
/* For a fill whose place and period are set. */
void overlay_choose_pattern(struct rng *rng, struct overlay *fill, const struct image *image);
int overlay_fill(struct round *round, const struct block *block, const struct overlay *fill);
/* Compares every byte, on the device if it may read them, and a sample on the host as well. */
int oracle_check(struct round *round, const struct block *block, const struct image *image);
/*
 * The two halves of a check, for a caller that looks for the cause in between. The queue set must be idle, and a block
 * that kernels cannot read must be in host memory. A NULL `check` names the failure by its place: "range" or "guard".
 */
int oracle_compare(struct round *round, const struct block *block, const struct image *image,
		   struct findings *findings);
void oracle_report(struct round *round, const struct block *block, const struct image *image,
		   const struct findings *findings, const char *check);
/* Compares one range on the host, while other commands on the block may be under way. */
int oracle_check_on_host(struct round *round, const struct block *block, const struct image *image, uint64_t offset,
			 uint64_t length);
