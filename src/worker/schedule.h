/*
 * A sweep that saturates the card starves all else. So the workloads take turns, each on all threads, and then all run
 * mixed; that is one lap. Within a workload, rounds go through the memory kinds in order. The schedule also decides
 * where the background load runs.
 */
#pragma once

#include "harness/workload.h"

struct scheduled_pair {
	const struct memory_kind *kind;
	uint32_t parts;          /* tasks in one round: one for each chunk, or 1 in the pool */
	uint32_t parts_verified; /* since its last whole round */
	bool has_round;
	bool given_up; /* for want of memory */
};

struct scheduled_workload {
	const struct workload *workload;
	struct scheduled_pair pairs[MAX_KINDS];
	size_t pair_count;
	uint64_t parts; /* of one round on every kind */
	uint64_t parts_issued;
	uint64_t turn_usec;
	uint32_t running; /* tasks under way */
	uint32_t running_alone;
	bool is_put_off;      /* it runs alone, and lost its last turn to a suspect */
	bool awaits_device;   /* for a measurement, until the last rounds of other workloads have ended */
	uint64_t alone_until; /* the end of its present time without the background load */
	uint64_t alone_again; /* when it is due the next */
};

/* Where the background load runs; see background_load.h. */
enum background_mode {
	BACKGROUND_IN_BOTH_CONTEXTS,
	BACKGROUND_BESIDE_SWEEP, /* in the workloads' context only, since a second would take half of the sweep's time
				  */
	BACKGROUND_RESTS,
};

struct schedule {
	pthread_mutex_t lock;
	struct scheduled_workload entries[MAX_WORKLOADS];
	size_t entry_count;
	uint64_t first_round;
	uint64_t deadline;
	uint64_t mixed_turn_usec;
	uint64_t turn; /* counts on through the laps */
	uint64_t turn_began;
	uint64_t turn_parts_issued;
	struct scheduled_workload *suspect; /* see schedule_favour() */
	uint64_t suspect_until;
	uint32_t running;
	const struct scheduled_workload *last_assigned;
	uint64_t switches; /* how often a task has followed one of another workload */
	/* Set it before the start. Until schedule_end_setup(), all threads run the first workload on the resident set.
	 */
	_Atomic bool is_in_setup;
	uint64_t setup_share; /* the time that set-up may take from the laps; any more makes the run longer */
	bool has_background;  /* set it before the start; without it the load rests until the schedule is over */
	_Atomic enum background_mode background;
};

/* A round, or one part of it, for one thread. */
struct task {
	const struct workload *workload;
	const struct memory_kind *kind;
	uint64_t round;
	uint32_t part;
	uint64_t own_turn; /* tells one turn from another; 0 if other workloads run beside it */
	bool is_alone;     /* see round.is_alone; schedule_finish() clears it if that did not last */
	uint64_t switches;
	struct scheduled_workload *entry;
	struct scheduled_pair *pair;
};

enum schedule_answer {
	SCHEDULE_WORK,
	SCHEDULE_WAIT, /* all that is left to do is in another thread's hands */
	SCHEDULE_OVER, /* the time is up, and every pair has had a round or, in a failed run, a try */
};

void schedule_init(struct schedule *schedule, uint64_t first_round);
/* A workload's kinds are added one after the other. */
void schedule_add(struct schedule *schedule, const struct workload *workload, const struct memory_kind *kind,
		  uint32_t parts);
/* A duration of 0 is for ever. Time counts from here. */
void schedule_start(struct schedule *schedule, uint64_t duration_usec, enum emphasis emphasis);

/* For a little while, the workload gets every other second, so that a fall in its rate is confirmed soon. */
void schedule_favour(struct schedule *schedule, const char *workload, uint64_t now);

enum schedule_answer schedule_next(struct schedule *schedule, uint64_t now, uint32_t thread, bool failed,
				   struct task *task);
/* Call it after each task. Returns whether that part completed a round. */
bool schedule_finish(struct schedule *schedule, struct task *task, bool verified);
/* Returns whether it is the first time for that pair. It still gets rounds, but the run no longer waits for one. */
bool schedule_give_up(struct schedule *schedule, const struct task *task);

/* The laps begin. */
void schedule_end_setup(struct schedule *schedule, uint64_t now);
void schedule_move_chunk(struct schedule *schedule, const struct memory_kind *from, const struct memory_kind *to);
