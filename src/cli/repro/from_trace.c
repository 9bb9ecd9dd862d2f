#include "cli/repro/from_trace.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/json_util.h"
#include "base/text.h"
#include "cli/repro/search.h"
#include "cli/repro/trace_links.h"

#define TIME_TO_RECORD (10 * SECOND) /* after which no further recording begins */

static int record(const struct reproducer_goal *goal, struct replay_round round, struct trace *trace, json_t *failures,
		  struct error *error)
{
	*trace = (struct trace){ 0 };
	/* It has no name, so nothing is left of it however we end. */
	FILE *file = tmpfile();
	if (!file)
		return error_set(error, -EIO, "cannot make a file for the round's calls: %m");
	char path[64];
	TEXT_FORMAT(path, "/proc/%d/fd/%d", getpid(), fileno(file));
	struct replay_setup setup = *goal->setup;
	setup.assignment.trace_path = path;
	struct replay_worker_result result;
	int r = replay_worker_rounds(&setup, &round, 1, &result, error);
	json_array_extend(failures, result.failures);
	replay_worker_result_clear(&result);
	if (r == 0)
		r = trace_read(path, trace, error);
	fclose(file);
	if (r == 0)
		trace_link(trace);
	return r;
}

/* The call that never returned, or else the last step of a round. */
static uint32_t find_breakdown(const struct trace *trace)
{
	for (uint32_t number = trace->step_count; number > 0; number--)
		if (trace->steps[number].is_in_driver)
			return number;
	return trace->step_count;
}

/* The first finding of the check may have several symptoms, of which the last is the most direct. */
static int search_symptoms(const struct reproducer_goal *goal, const struct trace *trace, struct reproducer *result,
			   struct error *error)
{
	const char *check = member_text(goal->failure, "check");
	const char *first = NULL;
	int r = -ENOENT;
	for (uint32_t i = trace->symptom_count; i-- > 0;)
		if (trace->symptoms[i].check && strcmp(trace->symptoms[i].check, check) == 0)
			first = trace->symptoms[i].check;
	for (uint32_t i = trace->symptom_count; first && i-- > 0 && (r == -ENOENT || r == -ESRCH);)
		if (trace->symptoms[i].check == first)
			r = search_program(goal, trace, &trace->symptoms[i], trace->symptoms[i].step, result, error);
	return r;
}

static int record_and_search(const struct reproducer_goal *goal, struct replay_round round, struct reproducer *result,
			     struct error *error)
{
	struct trace trace;
	json_auto_t *failures = json_array();
	int r = record(goal, round, &trace, failures, error);
	if (r == 0)
		r = search_symptoms(goal, &trace, result, error);
	/* A race may have shown by another check this time. */
	struct reproducer_goal other = *goal;
	FOR_EACH(failure, failures) {
		other.failure = failure;
		if (r == -ENOENT && !goal->needs_same_check && reproducer_wanted_outcome(goal) == TRIAL_WRONG)
			r = search_symptoms(&other, &trace, result, error);
	}
	if (r == -ENOENT && reproducer_wanted_outcome(goal) != TRIAL_WRONG && trace.step_count > 0)
		r = search_program(goal, &trace, NULL, find_breakdown(&trace), result, error);
	trace_clear(&trace);
	return r;
}

/*
 * A crash or a hang needs no symptom, so one plain round will do, and the program brings the threads. Recording slows
 * them down, and could hide a race.
 */
int reproducer_from_trace(const struct reproducer_goal *goal, struct reproducer *result, struct error *error)
{
	struct replay_round round = goal->round;
	if (reproducer_wanted_outcome(goal) != TRIAL_WRONG && round.threads)
		round = (struct replay_round){ round.workload, round.kind, round.round, .tries = 1 };
	int r = -ENOENT;
	const uint64_t deadline = clock_usec() + TIME_TO_RECORD;
	for (uint32_t i = 0; r == -ENOENT && (i < 2 || clock_usec() < deadline); i++) {
		r = record_and_search(goal, round, result, error);
		round.threads = larger(round.threads, 1);
		round.usec = larger(round.usec, 2 * SECOND);
	}
	if (r == -ENOENT)
		return error_set(error, -ESRCH,
				 "while it was recorded, the round showed no %s that a program can check",
				 member_text(goal->failure, "check"));
	return r;
}
