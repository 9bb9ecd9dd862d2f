#include "cli/repro/from_script.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/json_util.h"
#include "base/log.h"
#include "cli/repro/bisect.h"

struct search {
	const struct replay_setup *setup;
	const struct replay_round *round;
	struct error *error;
};

static int ask_worker(const struct search *search, const char *keep, bool describe, struct replay_worker_result *result)
{
	struct replay_round round = *search->round;
	round.as_script = true;
	round.keep = keep;
	round.describe = describe;
	const int r = replay_worker_rounds(search->setup, &round, 1, result, search->error);
	if (r == 0 && json_array_size(result->incomplete_reasons) > 0)
		return error_set(search->error, -ESRCH, "%s", element_text(result->incomplete_reasons, 0));
	return r;
}

static int try_steps(void *search, const char *keep)
{
	struct replay_worker_result result;
	const int r = ask_worker(search, keep, false, &result);
	const bool fails = json_array_size(result.failures) > 0;
	replay_worker_result_clear(&result);
	return r < 0 ? r : fails;
}

static int describe(const struct search *search, const char *keep, struct replay_worker_result *result)
{
	const int r = ask_worker(search, keep, true, result);
	if (r == 0 && !result->script)
		return error_set(search->error, -EIO, "the worker ended before it had listed the round's commands: %s",
				 member_text(json_array_get(result->failures, 0), "message"));
	return r;
}

static int narrow_down(struct search *search, char *keep)
{
	const int r = try_steps(search, keep);
	if (r == 0)
		return error_set(search->error, -ESRCH,
				 "the round's commands do not fail when they are run on their own");
	return r < 0 ? r : bisect(keep, try_steps, search);
}

int reproducer_from_script(const struct reproducer_goal *goal, struct reproducer *result, struct error *error)
{
	struct search search = { goal->setup, &goal->round, error };
	struct replay_worker_result answer;
	int r = describe(&search, "", &answer);
	const uint64_t count = answer.step_count;
	replay_worker_result_clear(&answer);
	if (r < 0)
		return r;
	log_info("shrinking a round of %s, which has %ju commands", goal->round.workload, (uintmax_t)count);
	char *keep = memset(heap_zeroed(count + 1, 1), '1', count);
	r = narrow_down(&search, keep);
	if (r == 0)
		r = describe(&search, keep, &answer);
	if (r == 0)
		*result = reproducer_make(goal, heap_copy_text(member_text(answer.script, "c")),
					  json_incref(json_object_get(answer.script, "steps")));
	result->steps_in_round = count;
	result->keep = keep;
	replay_worker_result_clear(&answer);
	return r < 0 ? r
		     : reproducer_confirm(result, reproducer_wanted_outcome(goal),
					  goal->setup->assignment.plan.hang_timeout_usec + MINUTE, error);
}
