/* What a worker has to tell its supervisor, gathered from all threads and sent a few times a second. */
#pragma once

#include "workloads/workload.h"

struct effort {
	uint64_t work;
	uint64_t busy_usec;
};

struct ledger_pair {
	const char *workload;
	const char *kind;
	struct counters unsent;
	bool has_rounds;
	bool has_operations;
	bool has_inconclusive_races;
	struct effort own; /* of the rounds that had the device to their workload */
};

/* The first few of a check go out at once, and later ones as a count, so that a million a second cost nothing. */
struct ledger_check {
	struct failure latest;
	uint64_t sent;
	uint64_t unsent;
	struct {
		uint64_t block;
		uint64_t offset;
	} cells[CELLS_PER_CHECK]; /* that it has named */
	uint32_t cell_count;
};

struct ledger {
	pthread_mutex_t lock;
	const char *phase;
	uint64_t threads;
	uint64_t budget_bytes;
	uint64_t field_covered;
	uint64_t pool_covered;
	uint64_t last_glance; /* at the clock; 0 while it is stopped */
	bool held;
	bool at_rest;
	uint64_t elapsed_usec;
	uint64_t tested_usec;
	_Atomic bool failed;
	_Atomic uint64_t failure_count; /* of this worker, without warnings */

	struct ledger_pair pairs[MOST_WORKLOADS * MOST_KINDS];
	size_t pair_count;
	struct ledger_check *checks;
	size_t check_count;
};

void ledger_init(struct ledger *ledger);
void ledger_set_phase(struct ledger *ledger, const char *phase);
void ledger_set_means(struct ledger *ledger, uint64_t threads, uint64_t budget_bytes);

/*
 * The clock leaves out the time for which the process was suspended. Tested time follows it only as rounds come in,
 * which leaves out a hang too.
 */
void ledger_start_clock(struct ledger *ledger);
uint64_t ledger_read_clock(struct ledger *ledger);
void ledger_stop_clock(struct ledger *ledger);
/* A pause holds the clock at once. The phase says so only when every thread has come to rest. */
void ledger_set_pause(struct ledger *ledger, bool held, bool at_rest);

/*
 * `result` is the round's. Of one that could not be judged, only the refusals count.
 * `effort` is NULL if it says nothing of its workload's own rate.
 */
void ledger_add_round(struct ledger *ledger, const struct round *round, int result, const struct effort *effort);
/* Fits context.report. */
void ledger_add_failure(void *listener, const struct failure *failure);

/* Notes each pair of which every race was inconclusive, so that its pass is not taken for more than it is. */
void ledger_note_vacuous_pairs(const struct ledger *ledger);
void ledger_flush(struct ledger *ledger);
