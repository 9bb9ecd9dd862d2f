/* What `replay --minimize` works on, and what it gives. */
#pragma once

#include "cli/replay_worker.h"
#include "cli/repro/program_text.h"
#include "cli/repro/trial.h"

struct reproducer_goal {
	const struct assignment *assignment;
	struct replay_round round; /* with `threads` if it failed only when it was repeated on them */
	const json_t *failure;     /* the record of the replay that the program is to show */
	uint64_t run_threads;
	struct program_device device;
};

/* Starts as zero. */
struct reproducer {
	char *program;
	json_t *steps;
	uint64_t steps_in_round;
	uint64_t threads;
	uint64_t tries;
	uint64_t failed;
};

enum trial_outcome reproducer_wanted_outcome(const struct reproducer_goal *goal);
/* Runs the program a few times, and counts how often it fails as it should. -ESRCH if it never does. */
int reproducer_confirm(struct reproducer *reproducer, enum trial_outcome wanted, uint64_t timeout_usec,
		       struct error *error);
/* Gives what `replay --json` prints as `minimized`. It has the program only if that has been seen to fail. */
json_t *reproducer_to_json(const struct reproducer *reproducer, const struct reproducer_goal *goal);
void reproducer_clear(struct reproducer *reproducer);
