/*
 * The resident set is the bulk of the budget, in chunks of one allocation each. It stays allocated and keeps its
 * pattern while other workloads run, so its next pass also tests retention and finds their stray writes.
 */
#pragma once

#include "harness/passes.h"

/* Chunks are added and dropped only while no other thread runs. */
struct resident_set {
	struct chunk *chunks;
	uint32_t count;
	uint64_t bytes;
	_Atomic uint64_t covered_bytes;
	pthread_mutex_t kinds_lock; /* for changing a chunk's kind, and for looking chunks up by it */
};

void resident_init(struct resident_set *resident, uint64_t max_chunks);
/* Frees the record of chunks that have all been released. */
void resident_clear(struct resident_set *resident);

/* Forgets the last chunk, which has been lent. */
void resident_shrink(struct resident_set *resident);

uint32_t resident_count_chunks(const struct resident_set *resident, const struct memory_kind *kind);
/* The chunk that the round's kind and part name. If that has just been moved, it is one of another kind or part. */
struct chunk *resident_chunk(const struct round *round);

/* A pattern of this style for the chunk, with a canary. */
struct canary_pattern chunk_pattern(const struct chunk *chunk, struct rng *rng, enum pattern_style style);
/*
 * Runs up to QUEUES_MAX_LAUNCHES passes as the chunk's only user, and then checks a sample on the host. -EBUSY if the
 * chunk is lent, or not of the round's kind.
 */
int chunk_sweep(struct round *round, struct chunk *chunk, const struct pass *passes, uint32_t count);

/* Begins a round in the name of the chunk's owner, for the functions below. */
struct round chunk_begin_round(struct device_state *state, struct queues *queues, const struct chunk *chunk);
/* Allocates and patterns the chunk that the caller has described in the first unused place of `chunks`. */
int chunk_add(struct round *round, struct chunk *chunk);
int chunk_verify(struct round *round, struct chunk *chunk);
/* Verifies it, and then its inverse. */
int chunk_invert(struct round *round, struct chunk *chunk);
/* Frees its memory. No other thread may be using it. */
int chunk_release(struct round *round, struct chunk *chunk);
/* Verifies it and frees its memory, for another round to use. */
int chunk_lend(struct round *round, struct chunk *chunk);
int chunk_take_back(struct round *round, struct chunk *chunk);
/* Has a lent chunk come back as another kind. */
void chunk_change_kind(struct resident_set *resident, struct chunk *chunk, const struct memory_kind *kind);
