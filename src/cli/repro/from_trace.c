#include "cli/repro/from_trace.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/json_util.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/repro/search.h"
#include "cli/repro/trace_links.h"

#define TIME_TO_RECORD (10 * SECOND) /* after which a round that shows nothing new is given up */
#define TIME_TO_SEARCH (3 * MINUTE)  /* after which it is not recorded again */

enum {
	MAX_SEARCHES = 5,
};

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

/* Gives whether it is new among those that were searched for. */
static bool note_symptom(json_t *searched, const struct trace *trace, const struct trace_symptom *symptom)
{
	const struct trace_step *step = &trace->steps[symptom->step];
	json_auto_t *text = json_sprintf("%s %s %s %d", step->before, step->call, step->after, step->status);
	return sentences_add(searched, text_of(text));
}

/* The first finding of the check may have several symptoms, of which the last is the most direct. */
static int search_symptoms(const struct reproducer_goal *goal, const struct trace *trace, json_t *searched,
			   struct reproducer *result, struct error *error)
{
	const char *check = member_text(goal->failure, "check");
	const char *first = NULL;
	for (uint32_t i = trace->symptom_count; i-- > 0;)
		if (trace->symptoms[i].check && strcmp(trace->symptoms[i].check, check) == 0)
			first = trace->symptoms[i].check;
	int r = first ? -EALREADY : -ENOENT;
	for (uint32_t i = trace->symptom_count; i-- > 0 && (r == -EALREADY || r == -ESRCH);)
		if (trace->symptoms[i].check == first && note_symptom(searched, trace, &trace->symptoms[i]))
			r = search_program(goal, trace, &trace->symptoms[i], trace->symptoms[i].step, result, error);
	return r;
}

/* -ENOENT if the recording has no symptom, and -EALREADY if it has only those that were searched for. */
static int record_and_search(const struct reproducer_goal *goal, struct replay_round round, json_t *searched,
			     struct reproducer *result, struct error *error)
{
	struct trace trace;
	json_auto_t *failures = json_array();
	int r = record(goal, round, &trace, failures, error);
	if (r == 0)
		r = search_symptoms(goal, &trace, searched, result, error);
	/* A race may have shown by another check this time. */
	struct reproducer_goal other = *goal;
	FOR_EACH(failure, failures) {
		other.failure = failure;
		if (r == -ENOENT && !goal->needs_same_check && reproducer_wanted_outcome(goal) == TRIAL_WRONG)
			r = search_symptoms(&other, &trace, searched, result, error);
	}
	if (r == -ENOENT && reproducer_wanted_outcome(goal) != TRIAL_WRONG && trace.step_count > 0)
		r = search_program(goal, &trace, NULL, find_breakdown(&trace), result, error);
	trace_clear(&trace);
	return r;
}

/*
 * Records until there is something new to search for, and gives -ENOENT if nothing comes. A crash or a hang needs no
 * symptom, so one plain round will do, and the program brings the threads. Recording slows them down, and could hide
 * a race.
 */
static int search_next_recording(const struct reproducer_goal *goal, json_t *searched, struct reproducer *result,
				 struct error *error)
{
	struct replay_round round = goal->round;
	if (reproducer_wanted_outcome(goal) != TRIAL_WRONG && round.threads)
		round = (struct replay_round){ round.workload, round.kind, round.round, .tries = 1 };
	const uint64_t deadline = clock_usec() + TIME_TO_RECORD;
	for (uint32_t i = 0; i < 2 || clock_usec() < deadline; i++) {
		const int r = record_and_search(goal, round, searched, result, error);
		if (r != -ENOENT && r != -EALREADY)
			return r;
		if (r == -ENOENT) {
			round.threads = larger(round.threads, 1);
			round.usec = larger(round.usec, 2 * SECOND);
		}
	}
	return -ENOENT;
}

/*
 * A program looks for the very values that were recorded. Those may be due to chance, such as what local memory last
 * held or the order in which work-groups ran, and then another recording has others.
 */
int reproducer_from_trace(const struct reproducer_goal *goal, struct reproducer *result, struct error *error)
{
	json_auto_t *searched = json_array();
	const uint64_t deadline = clock_usec() + TIME_TO_SEARCH;
	int r = search_next_recording(goal, searched, result, error);
	if (r == -ENOENT)
		return error_set(error, -ESRCH,
				 "while it was recorded, the round showed no %s that a program can check",
				 member_text(goal->failure, "check"));
	const uint32_t most = reproducer_wanted_outcome(goal) == TRIAL_WRONG ? MAX_SEARCHES : 1;
	for (uint32_t i = 1; r == -ESRCH && i < most && clock_usec() < deadline; i++) {
		log_info("no program fails as that recording did, so the round is recorded again");
		r = search_next_recording(goal, searched, result, error);
	}
	return r == -ENOENT ? -ESRCH : r;
}
