#include "cli/repro/search.h"

#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/log.h"
#include "cli/repro/bisect.h"

#define MAX_TIME_TO_SHRINK (3 * MINUTE)
#define TIME_TO_START (2 * MINUTE)
#define SLOWEST_BYTES_A_SECOND 128000000 /* as the supervisor allows */
#define MAX_TEXT (64 * MIB)

enum {
	FEW_LAPS = 20,
	MANY_LAPS = 1000000,
	SHORT_HANG_SECONDS = 2,
	MIN_SECONDS = 2,
	MAX_SECONDS = 60,
	PATIENCE_OF_RESULT = 4, /* times the limits of a trial */
};

enum extent {
	WITHOUT_DATA, /* only a command that failed or broke down, and its objects */
	ONLY_NEEDED,  /* what the symptom rests on, or the call that broke down */
	WITH_OLD_DATA,
	WHOLE_ROUND,
	WHOLE_THREAD, /* with its earlier rounds, and the set-up */
};

struct search {
	const struct reproducer_goal *goal;
	const struct trace *trace;
	enum trial_outcome wanted;
	struct slice_request request;
	struct repetition repetition;
	struct statements failing; /* the last that failed */
	bool has_tried_control;
	uint64_t deadline;
	struct error *error;
};

/* While shrinking, a short stall will do for a hang. The result has to outlast the run's own timeout. */
static struct repetition limits_for(const struct search *search, const struct statements *statements, bool is_result)
{
	struct repetition repetition = search->repetition;
	repetition.hang_seconds = round_up(search->goal->setup->assignment.plan.hang_timeout_usec, SECOND) / SECOND;
	if (search->wanted == TRIAL_HANG && !is_result)
		repetition.hang_seconds = smaller(repetition.hang_seconds, SHORT_HANG_SECONDS);
	repetition.hang_seconds += statements->bytes / SLOWEST_BYTES_A_SECOND;
	repetition.seconds *= is_result ? PATIENCE_OF_RESULT : 1;
	repetition.laps *= is_result && repetition.laps > FEW_LAPS ? PATIENCE_OF_RESULT : 1;
	return repetition;
}

static uint64_t timeout_for(struct repetition repetition)
{
	return TIME_TO_START + (repetition.seconds + 2 * repetition.hang_seconds) * SECOND;
}

static int run_once(const struct search *search, const struct statements *statements, struct repetition repetition,
		    struct trial_result *result)
{
	char *program = program_text(statements, repetition, search->goal->device);
	struct trial trial;
	const int r = trial_open(&trial, program, search->error);
	*result = r < 0 ? (struct trial_result){ 0 } : trial_run(&trial, timeout_for(repetition));
	trial_close(&trial);
	free(program);
	return r;
}

/*
 * A value that svmsoak never saw could come of a gap in the trace, and then would on any driver. It counts only if the
 * steps that the symptom rests on give the right value when they cannot race.
 */
static int try_control(struct search *search)
{
	const struct slice_request needed = { search->request.last, .symptom = search->request.symptom };
	struct slice slice = slice_make(search->trace, &needed);
	struct statements statements = statements_write(&slice, true);
	struct repetition once = limits_for(search, &statements, false);
	once.threads = once.laps = 1;
	struct trial_result result;
	const int r = run_once(search, &statements, once, &result);
	statements_clear(&statements);
	slice_clear(&slice);
	search->has_tried_control = true;
	search->repetition.takes_any_wrong_value = result.outcome == TRIAL_PASS;
	return r;
}

/* Returns 1 if they fail in the wanted way. Later trials get laps and time in proportion to what this one took. */
static int try_statements(struct search *search, const struct statements *statements)
{
	/* While a user event is unset, no other thread may release anything. */
	if ((statements->has_user_event && search->repetition.threads > 1) ||
	    strlen(statements->lap) + strlen(statements->globals) > MAX_TEXT)
		return 0;
	struct trial_result result;
	int r = run_once(search, statements, limits_for(search, statements, false), &result);
	if (r == 0 && result.outcome == TRIAL_OTHER_VALUE && !search->has_tried_control)
		r = try_control(search);
	if (r == 0 && result.outcome == TRIAL_OTHER_VALUE && search->repetition.takes_any_wrong_value)
		r = run_once(search, statements, limits_for(search, statements, false), &result);
	/* Only the program's own watchdog can tell a hang from slow work. */
	const bool fails = result.outcome == search->wanted && (result.lap || result.outcome != TRIAL_HANG);
	if (fails) {
		const uint64_t stall =
			result.outcome == TRIAL_HANG ? limits_for(search, statements, false).hang_seconds : 0;
		const uint64_t seconds = result.lap > 1 ? subtract_or_zero(result.usec / SECOND, stall) : 0;
		search->repetition.laps = smaller(MANY_LAPS, FEW_LAPS * larger(result.lap, 1));
		search->repetition.seconds = smaller(MAX_SECONDS, MIN_SECONDS + 2 * seconds);
	}
	return r < 0 ? r : fails;
}

static int try_request(struct search *search, const struct slice_request *request, bool trusts_last)
{
	struct slice slice = slice_make(search->trace, request);
	struct statements statements = statements_write(&slice, false);
	int r = 0;
	if (trusts_last && strcmp(statements.lap, search->failing.lap) == 0 &&
	    strcmp(statements.set_up, search->failing.set_up) == 0 &&
	    strcmp(statements.globals, search->failing.globals) == 0)
		r = 1;
	else if (!slice.impossible)
		r = try_statements(search, &statements);
	slice_clear(&slice);
	statements_clear(r > 0 ? &search->failing : &statements);
	if (r > 0)
		search->failing = statements;
	return r;
}

static void choose_suspects(struct search *search, enum extent extent)
{
	struct slice_request *request = &search->request;
	const struct trace_step *last = &search->trace->steps[request->last];
	request->ignores_data = extent == WITHOUT_DATA;
	request->keeps_old_data = extent >= WITH_OLD_DATA;
	request->suspects.count = 0;
	uint32_t number = extent == WHOLE_THREAD  ? 1
			  : extent == WHOLE_ROUND ? larger(last->round_begin, 1)
						  : request->last;
	for (; number <= request->last; number++) {
		const uint32_t thread = search->trace->steps[number].thread;
		if ((thread == last->thread || thread == 0) && slice_can_suspect(search->trace, number))
			numbers_add(&request->suspects, number);
	}
}

/* Such a command is valid whatever the memory holds. A kernel is not: it may follow pointers. */
static bool only_moves_data(const struct trace *trace, uint32_t number)
{
	const struct trace_step *step = &trace->steps[number];
	FOR_NUMBERS(object, step->uses)
		if (strcmp(trace->objects[object].stem, "kernel") == 0 ||
		    strcmp(trace->objects[object].stem, "commands") == 0)
			return false;
	return step_is_command(step);
}

/* The cheap tries come first. */
static int find_failing(struct search *search)
{
	static const struct {
		enum extent extent;
		uint32_t laps;
		uint32_t seconds;
		bool on_threads;
	} tries[] = {
		{ WITHOUT_DATA, FEW_LAPS, MIN_SECONDS, false },   { ONLY_NEEDED, FEW_LAPS, MIN_SECONDS, false },
		{ WITH_OLD_DATA, FEW_LAPS, MIN_SECONDS, false },  { WHOLE_ROUND, FEW_LAPS, MIN_SECONDS, false },
		{ WITH_OLD_DATA, MANY_LAPS, MIN_SECONDS, false }, { WITH_OLD_DATA, MANY_LAPS, MIN_SECONDS, true },
		{ WHOLE_ROUND, MANY_LAPS, MIN_SECONDS, false },   { WHOLE_THREAD, MANY_LAPS, MIN_SECONDS, false },
		{ WHOLE_ROUND, MANY_LAPS, MAX_SECONDS, true },    { WHOLE_ROUND, MANY_LAPS, MAX_SECONDS / 4, false },
	};
	int r = 0;
	for (size_t i = 0; i < COUNT_OF(tries) && r == 0; i++) {
		if ((tries[i].on_threads && search->goal->run_threads < 2) ||
		    (tries[i].extent == WITHOUT_DATA && !only_moves_data(search->trace, search->request.last)))
			continue;
		choose_suspects(search, tries[i].extent);
		search->repetition.threads = tries[i].on_threads ? search->goal->run_threads : 1;
		search->repetition.laps = tries[i].laps;
		search->repetition.seconds = tries[i].seconds;
		r = try_request(search, &search->request, false);
	}
	return r;
}

static struct slice_request select_suspects(const struct search *search, const char *keep)
{
	struct slice_request request = search->request;
	request.suspects = (struct numbers){ 0 };
	for (uint32_t i = 0; keep[i]; i++)
		if (keep[i] == '1')
			numbers_add(&request.suspects, search->request.suspects.items[i]);
	return request;
}

static int try_suspects(void *owner, const char *keep)
{
	struct search *search = owner;
	if (clock_usec() > search->deadline)
		return -ETIME;
	const struct slice_request request = select_suspects(search, keep);
	const int r = try_request(search, &request, true);
	free(request.suspects.items);
	return r;
}

static int shrink(struct search *search)
{
	const uint32_t count = search->request.suspects.count;
	char *keep = memset(heap_zeroed(count + 1, 1), '1', count);
	search->deadline = clock_usec() + MAX_TIME_TO_SHRINK;
	int r = bisect(keep, try_suspects, search);
	if (r == 0 && count > 1) {
		search->request.keeps_old_data = false;
		r = try_suspects(search, keep);
	}
	free(keep);
	if (r == -ETIME)
		log_info("the time for shrinking is up, so the program may have more than it needs");
	return r == -ETIME || r > 0 ? 0 : r;
}

static struct reproducer as_reproducer(const struct search *search, uint64_t steps_in_round)
{
	const struct repetition limits = limits_for(search, &search->failing, true);
	struct reproducer reproducer =
		reproducer_make(search->goal, program_text(&search->failing, limits, search->goal->device),
				json_incref(search->failing.calls));
	reproducer.steps_in_round = larger(steps_in_round, json_array_size(reproducer.steps));
	reproducer.threads = limits.threads;
	return reproducer;
}

static uint64_t count_commands(const struct trace *trace, uint32_t last)
{
	const struct trace_step *within = &trace->steps[last];
	uint64_t count = 0;
	for (const struct trace_step *step = trace->steps + 1; step <= trace->steps + trace->step_count; step++)
		count += step->thread == within->thread && step->round_begin == within->round_begin &&
			 step_is_command(step);
	return count;
}

/* Shrinking may have been misled by one lucky failure, and then the first program is the better one. */
static int shrink_and_confirm(struct search *search, struct reproducer *result)
{
	const uint64_t commands = count_commands(search->trace, search->request.last);
	const uint64_t timeout = timeout_for(limits_for(search, &search->failing, true));
	struct reproducer first = as_reproducer(search, commands);
	log_info("shrinking the calls of a round of %s", search->goal->round.workload);
	int r = shrink(search);
	*result = as_reproducer(search, commands);
	if (r == 0)
		r = reproducer_confirm(result, search->wanted, timeout, search->error);
	if (r == -ESRCH && strcmp(first.program, result->program) != 0) {
		reproducer_clear(result);
		*result = first;
		first = (struct reproducer){ 0 };
		r = reproducer_confirm(result, search->wanted, timeout, search->error);
	}
	reproducer_clear(&first);
	if (r < 0)
		reproducer_clear(result);
	return r;
}

static int refuse_impossible(const struct search *search)
{
	struct slice slice = slice_make(search->trace, &search->request);
	const struct trace_step *step = &search->trace->steps[slice.impossible];
	const bool is_possible = slice.impossible == 0;
	slice_clear(&slice);
	if (is_possible)
		return 0;
	return error_set(search->error, -ESRCH, "no program can repeat the round: %s",
			 *step->call ? "a call was given something that the record does not know" : step->before);
}

int search_program(const struct reproducer_goal *goal, const struct trace *trace, const struct trace_symptom *symptom,
		   uint32_t last, struct reproducer *result, struct error *error)
{
	struct search search = {
		goal, trace, reproducer_wanted_outcome(goal), { last, .symptom = symptom }, .error = error
	};
	int r = refuse_impossible(&search);
	if (r < 0)
		return r;
	r = find_failing(&search);
	if (r == 0)
		r = error_set(error, -ESRCH, "the round's calls do not fail in a program of their own");
	else if (r > 0)
		r = shrink_and_confirm(&search, result);
	statements_clear(&search.failing);
	free(search.request.suspects.items);
	return r;
}
