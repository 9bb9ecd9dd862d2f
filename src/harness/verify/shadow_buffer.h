/*
 * A shadow buffer is a small block with a shadow on the host. Each command here changes the shadow as it is enqueued,
 * so the shadow holds what the block must hold once the commands have run in that order.
 */
#pragma once

#include "harness/round.h"
#include "kernels/transform.h"
#include "opencl/view.h"

/* Long enough for a command that fails to wait to get ahead. */
#define SLOW_KERNEL_DELAY (32 * 1024)
#define SHADOW_MIN_POOL (128 * KIB)

struct shadow_buffer {
	struct block block;
	uint8_t *shadow;
};

struct range {
	uint64_t offset;
	uint64_t length;
};

/* How wrong data is reported. */
struct check_label {
	const char *check;
	const char *occasion; /* begins the message */
};

extern const struct kernel_source *const shadow_kernels[];

/* The most that each of so many shadow buffers may have, up to `wish`. The round reserves that, shadows included. */
uint64_t shadow_reserve(struct round *round, uint32_t count, uint64_t wish);

/* With fresh contents, written by the host. */
int shadow_create(struct round *round, struct shadow_buffer *buffer, const struct memory_kind *kind, uint64_t size);
/* Waits for the queue set. Does nothing to a shadow buffer that is zero or has been freed. */
void shadow_free(struct round *round, struct shadow_buffer *buffer);
/* Checks the buffers unless `result` is already an error, and frees them. Returns the round's result. */
int shadow_finish_all(struct round *round, struct shadow_buffer *buffers, size_t count, int result);

static inline struct range shadow_whole(const struct shadow_buffer *buffer)
{
	return (struct range){ 0, buffer->block.size };
}

/* Often at the very start or end. */
struct range rng_range(struct rng *rng, struct range within);

/* Narrows the range to suit a pattern of a random size, and returns that size. */
uint32_t rng_narrow_for_fill(struct rng *rng, struct range *range);

/* The job's key and has_source are set here. `source` is another shadow buffer or NULL. */
int shadow_transform(struct round *round, struct shadow_buffer *buffer, const struct shadow_buffer *source,
		     struct transform job);
/* Changes the shadow alone, for a transform that the caller has launched. */
void shadow_note_transform(struct round *round, struct shadow_buffer *buffer, const struct shadow_buffer *source,
			   struct transform job);
int shadow_transform_whole(struct round *round, struct shadow_buffer *buffer, uint32_t delay);
int shadow_fill(struct round *round, struct shadow_buffer *buffer, struct range range, uint32_t pattern_size);
int shadow_copy(struct round *round, struct shadow_buffer *to, struct range range, const struct shadow_buffer *from,
		uint64_t from_offset, bool blocking);

/* Waits for the queue set, and has the host write new contents. */
int shadow_rewrite(struct round *round, struct shadow_buffer *buffer);

/*
 * Checks the buffers whole. After a failure it writes them afresh, so that the round's next trial is judged by itself:
 * a known failure must not hide another.
 */
int shadow_end_trial(struct round *round, struct shadow_buffer *buffers, size_t count, struct check_label label);

/* In these two, `bytes` is where the host has the range. Writing changes every byte and reads none. */
void shadow_write(struct round *round, struct shadow_buffer *buffer, struct range range, uint8_t *bytes);
/* Goes from the last byte down, which a command that is still at work writes last. */
void shadow_compare(struct round *round, const struct shadow_buffer *buffer, struct range range, const uint8_t *bytes,
		    struct check_label label);

/* Waits for the queue set, reads the range in the way that the kind allows, and compares it. */
int shadow_check(struct round *round, const struct shadow_buffer *buffer, struct range range, struct check_label label);
