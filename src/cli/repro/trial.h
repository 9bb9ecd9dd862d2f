/* Compiles a reproducer and runs it, in a process of its own and under a deadline. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "base/error.h"

enum trial_outcome {
	TRIAL_OTHER, /* it could not run, or failed in a way that says nothing */
	TRIAL_WRONG,
	TRIAL_CRASH,
	TRIAL_HANG,
	TRIAL_OTHER_VALUE, /* wrong, but not as svmsoak saw it */
	TRIAL_PASS,
};

struct trial_result {
	enum trial_outcome outcome;
	uint64_t lap; /* in which it failed, or 0 if it did not say */
	uint64_t usec;
};

struct trial {
	char folder[PATH_MAX];
};

/* Uses the compiler that CC names, or cc. The trial needs trial_close(), on error too. */
int trial_open(struct trial *trial, const char *program, struct error *error);
struct trial_result trial_run(const struct trial *trial, uint64_t timeout_usec);
void trial_close(const struct trial *trial);
