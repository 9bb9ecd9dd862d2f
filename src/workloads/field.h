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
	struct block block; /* not allocated while it is lent, or if it could not be had again */
	uint32_t number;
	const char *keeper; /* the workload in whose name its upkeep is done */
	pthread_mutex_t lock;
	struct planted_pattern contents;
	struct planted_pattern earlier_contents;
	_Atomic uint64_t last_round;
	uint64_t plantings;
	bool is_lent;
	bool verified_once;
};

/* Plots are added and dropped only while no other thread runs. */
struct field {
	struct plot *plots;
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
	uint32_t intensity; /* steps of checked arithmetic on each word, or 0; then it writes random data, ascending */
};

extern const struct kernel_source *const field_kernels[];

void field_init(struct field *field, uint64_t most_plots);
/* Frees the record of plots that have all been released. */
void field_clear(struct field *field);

/* Adds a patterned plot of the round's kind. The size is a multiple of FIELD_GRAIN. */
int field_grow(struct round *round, uint64_t size);
/* Forgets the last plot, which has been lent. */
void field_shrink(struct field *field);

uint32_t field_count_plots(const struct field *field, const struct memory_kind *kind);
/* The one that the round's kind and part name. */
struct plot *field_plot(const struct round *round);

/* A pattern of this style for the plot, with a plant. */
struct planted_pattern plot_pattern(const struct plot *plot, struct dice *dice, enum pattern_style style);
/*
 * Runs up to LANE_MOST_LAUNCHES passes as the plot's only user, and then checks a sample on the host. -EBUSY if the
 * plot is lent.
 */
int plot_sweep(struct round *round, struct plot *plot, const struct pass *passes, uint32_t count);

/* Begins a round for those below. */
struct round plot_upkeep(struct ground *ground, struct lane *lane, const struct plot *plot);
int plot_verify(struct round *round, struct plot *plot);
/* Verifies it, and then its inverse. */
int plot_invert(struct round *round, struct plot *plot);
/* Frees its memory. No other thread may be using it. */
int plot_release(struct round *round, struct plot *plot);
/* Verifies it first. */
int plot_lend(struct round *round, struct plot *plot);
int plot_take_back(struct round *round, struct plot *plot);
