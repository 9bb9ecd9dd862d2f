/* A pass is one kernel that checks a whole chunk and may rewrite it. This runs passes and reports what they find. */
#pragma once

#include "harness/round.h"
#include "kernels/receipt.h"
#include "kernels/sweep.h"

#define CHUNK_GRAIN (SWEEP_TILE_WORDS * sizeof(uint64_t))
#define MAX_CHUNK_BYTES (MAX_GROUPS * CHUNK_GRAIN)

struct chunk {
	struct block block;                 /* not allocated while it is lent, or if it could not be had again */
	const struct memory_kind *moves_to; /* of a plain buffer that stands in for SVM until it is moved; else NULL */
	uint32_t number;
	const char *owner; /* the workload that is named when the chunk is allocated, checked or freed between rounds */
	pthread_mutex_t lock;
	struct canary_pattern contents;
	struct canary_pattern earlier_contents; /* lets a diagnosis recognise stale data */
	_Atomic uint64_t last_round;
	uint64_t allocations; /* how often it has been allocated */
	bool is_lent;
	bool verified_once;
};

enum direction {
	ASCENDING,
	DESCENDING,
	SCATTERED,
};

/* Checks what the chunk holds and, unless `contents` is NULL, writes that in the same kernel. */
struct pass {
	const struct canary_pattern *contents;
	enum direction direction;
	uint32_t intensity; /* steps of checked arithmetic on each word, or 0; then it writes random data, ascending */
};

extern const struct kernel_source *const sweep_kernels[];

/* The caller holds the chunk's lock. */
int passes_run(struct round *round, struct chunk *chunk, const struct pass *passes, uint32_t count);
/* Patterns a new block. `contents` is a struct canary_pattern. */
first_write passes_write_first;
