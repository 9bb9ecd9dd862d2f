/* What a worker has to tell its supervisor, gathered from all threads and sent a few times a second. */
#pragma once

#include "harness/workload.h"
#include "model/phase.h"

/* Work and the time that it took, from which the supervisor tells a slowdown. */
struct effort {
	uint64_t work;
	uint64_t busy_usec;
};

struct stats_pair {
	const char *workload;
	const char *kind;
	struct counters unsent;
	bool has_rounds;
	bool has_operations;
	bool has_inconclusive_races;
	struct effort own; /* of the rounds that had the device to their workload */
};

/* The first few of a check go out at once, and later ones as a count, so that a million a second cost nothing. */
struct stats_check {
	struct failure latest;
	uint64_t sent;
	uint64_t unsent;
	struct {
		uint64_t block;
		uint64_t offset;
	} cells[CELLS_PER_CHECK]; /* the places in memory that have had a record of their own */
	uint32_t cell_count;
};

struct stats {
	pthread_mutex_t lock;
	enum phase phase;
	uint64_t threads;
	uint64_t budget_bytes;
	uint64_t resident_covered;
	uint64_t pool_covered;
	struct measures measured;
	uint64_t clock_read_at; /* 0 while the clock is stopped */
	bool paused;
	bool at_rest;
	_Atomic bool resident_is_growing; /* during testing, which the supervisor must not take for a leak */
	uint64_t elapsed_usec;
	uint64_t tested_usec;
	_Atomic bool failed;
	_Atomic uint64_t failure_count; /* of this worker, without warnings */

	struct stats_pair pairs[MAX_WORKLOADS * MAX_KINDS];
	size_t pair_count;
	struct stats_check *checks;
	size_t check_count;
};

void stats_init(struct stats *stats);
void stats_set_phase(struct stats *stats, enum phase phase);
void stats_set_coverage(struct stats *stats, uint64_t resident_bytes, uint64_t pool_bytes);
void stats_set_resources(struct stats *stats, uint64_t threads, uint64_t budget_bytes);

/*
 * The clock leaves out the time for which the process was suspended. Tested time catches up with it only when a round
 * ends, so the time of a hang is not tested time.
 */
void stats_start_clock(struct stats *stats);
uint64_t stats_read_clock(struct stats *stats);
void stats_stop_clock(struct stats *stats);
/* A pause holds the clock at once. The phase says so only when every thread has come to rest. */
void stats_set_pause(struct stats *stats, bool paused, bool at_rest);

/*
 * `result` is the round's. Of one that could not be judged, only the refusals count.
 * `effort` is NULL if it says nothing of its workload's own rate.
 */
void stats_add_round(struct stats *stats, const struct round *round, int result, const struct effort *effort);
/* Counts a verified round of the background load, which adds nothing to tested time. */
void stats_add_background_round(struct stats *stats, const struct round *round);
/* Fits context.report. */
void stats_add_failure(void *listener, const struct failure *failure);

/* Sends a note for each pair whose races were all inconclusive, since its pass proves little. */
void stats_note_vacuous_pairs(const struct stats *stats);
void stats_flush(struct stats *stats);
