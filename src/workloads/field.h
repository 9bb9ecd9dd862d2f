/*
 * The field is the bulk of the budget, in plots of one allocation each. It stays allocated and keeps its pattern while
 * other workloads run, so its next pass also tests retention and finds their stray writes.
 */
#pragma once

#include "kernels/receipt.h"
#include "kernels/sweep.h"
#include "workloads/round.h"

#define FIELD_GRAIN (SWEEP_TILE_WORDS * sizeof(uint64_t))
#define LARGEST_PLOT (MOST_GROUPS * FIELD_GRAIN)

struct plot {
	struct block block;
	uint32_t number;
	pthread_mutex_t lock;
	struct planted_pattern contents;
	uint64_t last_round;
	bool verified_once;
};

/* Plots come and go only while no other thread runs. */
struct field {
	struct plot **plots;
	uint32_t count;
	uint64_t bytes;
	_Atomic uint64_t covered_bytes;
};

enum direction {
	ASCENDING,
	DESCENDING,
	SCATTERED,
};

/* Checks what the plot holds and, unless `contents` is NULL, writes that in the same kernel. */
struct pass {
	const struct planted_pattern *contents;
	enum direction direction;
};

extern const struct kernel_source *const field_kernels[];

/* Adds a patterned plot of the round's kind. The size is a multiple of FIELD_GRAIN. */
int field_grow(struct round *round, uint64_t size);
/* Frees the last plot, which the caller has verified. */
int field_shrink(struct round *round);

uint32_t field_count_plots(const struct field *field, const struct memory_kind *kind);
/* The one that the round's kind and part name. */
struct plot *field_plot(const struct round *round);

/* A pattern of this style for the plot, with a plant. */
struct planted_pattern plot_pattern(const struct plot *plot, struct dice *dice, enum pattern_style style);
/* Runs up to LANE_MOST_LAUNCHES passes as the plot's only user, and then checks a sample on the host. */
int plot_sweep(struct round *round, struct plot *plot, const struct pass *passes, uint32_t count);
