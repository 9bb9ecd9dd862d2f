/* What `replay --minimize` works on, and what it gives. */
#pragma once

#include "cli/replay_worker.h"
#include "cli/repro/program_text.h"
#include "cli/repro/trial.h"

struct reproducer_goal {
	const struct replay_setup *setup;
	struct replay_round round; /* with `threads` if it failed only when it was repeated on them */
	const json_t *failure;     /* the record of the replay that the program is to show */
	bool needs_same_check;     /* otherwise another failure of the same round will do */
	uint64_t run_threads;
	struct program_device device;
};

/* Starts as zero. */
struct reproducer {
	char *program;
	json_t *steps;
	char *keep;            /* of a script: '1' for each of its steps that is left */
	char check[NAME_SIZE]; /* with `message`, of the failure that it was made from */
	char message[SENTENCE_SIZE];
	uint64_t steps_in_round;
	uint64_t threads;
	uint64_t tries;
	uint64_t failed;
};

/* Takes the program and the reference to the steps. */
struct reproducer reproducer_make(const struct reproducer_goal *goal, char *program, json_t *steps);
enum trial_outcome reproducer_wanted_outcome(const struct reproducer_goal *goal);
/* Runs the program a few times, and counts how often it fails as it should. -ESRCH if it never does. */
int reproducer_confirm(struct reproducer *reproducer, enum trial_outcome wanted, uint64_t timeout_usec,
		       struct error *error);
/* Gives what `replay --json` prints as `minimized`. It has the program only if that has been seen to fail. */
json_t *reproducer_to_json(const struct reproducer *reproducer, const struct reproducer_goal *goal);
void reproducer_clear(struct reproducer *reproducer);
