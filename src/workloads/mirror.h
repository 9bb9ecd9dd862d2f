/*
 * A mirror is a small block with a shadow on the host. Each command here changes the shadow as it is enqueued, so the
 * shadow holds what the block must hold once the commands have run in that order.
 */
#pragma once

#include "kernels/stir.h"
#include "opencl/view.h"
#include "workloads/round.h"

/* Long enough for a command that fails to wait to get ahead. */
#define SLOW_KERNEL_DELAY (32 * 1024)
#define MIRROR_LEAST_POOL (128 * KIB)

struct mirror {
	struct block block;
	uint8_t *shadow;
};

struct range {
	uint64_t offset;
	uint64_t length;
};

/* What wrong data would mean. */
struct suspicion {
	enum failure_class category;
	const char *check;
	const char *occasion; /* begins the message */
};

extern const struct kernel_source *const mirror_kernels[];

/* The most that each of so many mirrors may have, up to `wish`. The round reserves that, shadows included. */
uint64_t mirror_reserve(struct round *round, uint32_t count, uint64_t wish);

/* With fresh contents, written by the host. */
int mirror_create(struct round *round, struct mirror *mirror, const struct memory_kind *kind, uint64_t size);
/* Waits for the lane. Does nothing to a mirror that is zero or has been freed. */
void mirror_free(struct round *round, struct mirror *mirror);
/* Checks the mirrors unless the round's `result` so far is an error, and frees them. Returns the round's result. */
int mirrors_finish(struct round *round, struct mirror *mirrors, size_t count, int result);

static inline struct range mirror_whole(const struct mirror *mirror)
{
	return (struct range){ 0, mirror->block.size };
}

/* Often at the very start or end. */
struct range dice_range(struct dice *dice, struct range within);

/* Narrows the range to suit a pattern of a random size, and returns that size. */
uint32_t dice_narrow_for_fill(struct dice *dice, struct range *range);

/* The job's key and has_source are set here. `source` is another mirror or NULL. */
int mirror_stir(struct round *round, struct mirror *mirror, const struct mirror *source, struct stir job);
int mirror_stir_whole(struct round *round, struct mirror *mirror, uint32_t delay);
int mirror_fill(struct round *round, struct mirror *mirror, struct range range, uint32_t pattern_size);
int mirror_copy(struct round *round, struct mirror *to, struct range range, const struct mirror *from,
		uint64_t from_offset, bool blocking);

/* Waits for the lane, and has the host write new contents. */
int mirror_rewrite(struct round *round, struct mirror *mirror);

/* In these two, `bytes` is where the host has the range. Writing changes every byte and reads none. */
void mirror_write(struct round *round, struct mirror *mirror, struct range range, uint8_t *bytes);
/* Goes from the last byte down, which a command that is still at work writes last. */
void mirror_compare(struct round *round, const struct mirror *mirror, struct range range, const uint8_t *bytes,
		    struct suspicion suspicion);

/* Waits for the lane, reads the range in the way that the kind allows, and compares it. */
int mirror_check(struct round *round, const struct mirror *mirror, struct range range, struct suspicion suspicion);
