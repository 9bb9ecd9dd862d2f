#include "cli/shrink.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/heap.h"
#include "base/json_util.h"
#include "base/log.h"

struct search {
	const struct assignment *assignment;
	const struct replay_round *round;
	char *keep; /* '1' or '0' for each step */
	uint64_t kept;
	struct error *error;
};

static int ask_worker(const struct search *search, const char *keep, bool describe, struct replay_worker_result *result)
{
	struct replay_round round = *search->round;
	round.as_script = true;
	round.keep = keep;
	round.describe = describe;
	const int r = replay_worker_rounds(search->assignment, &round, 1, result, search->error);
	if (r == 0 && json_array_size(result->incomplete_reasons) > 0)
		return error_set(search->error, -ESRCH, "%s", element_text(result->incomplete_reasons, 0));
	return r;
}

/* Returns 1 if these steps fail, and 0 if not. */
static int try_steps(const struct search *search, const char *keep)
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

/* Tries dropping each group of `run` consecutive steps that are still kept. Returns 1 if any could be dropped. */
static int drop_runs(struct search *search, uint64_t run)
{
	const size_t size = strlen(search->keep) + 1;
	char *fewer = heap_zeroed(size, 1);
	int dropped_any = 0;
	for (size_t place = 0; search->keep[place] && dropped_any >= 0;) {
		memcpy(fewer, search->keep, size);
		uint64_t dropped = 0;
		for (; fewer[place] && dropped < run; place++) {
			dropped += fewer[place] == '1';
			fewer[place] = '0';
		}
		const int fails = dropped > 0 && dropped < search->kept ? try_steps(search, fewer) : 0;
		if (fails > 0) {
			memcpy(search->keep, fewer, size);
			search->kept -= dropped;
		}
		dropped_any = fails != 0 ? fails : dropped_any;
	}
	free(fewer);
	return dropped_any;
}

static int narrow_down(struct search *search)
{
	int r = try_steps(search, search->keep);
	if (r == 0)
		return error_set(search->error, -ESRCH,
				 "the round's commands do not fail when they are run on their own");
	for (uint64_t run = search->kept; r >= 0 && search->kept > 1 && (run > 1 || r > 0);) {
		run = (smaller(run, search->kept) + 1) / 2;
		r = drop_runs(search, run);
	}
	return r < 0 ? r : 0;
}

int shrink_round(const struct assignment *assignment, const struct replay_round *round, json_t **smallest,
		 struct error *error)
{
	struct search search = { .assignment = assignment, .round = round, .error = error };
	struct replay_worker_result result;
	int r = describe(&search, "", &result);
	const uint64_t count = search.kept = result.step_count;
	replay_worker_result_clear(&result);
	if (r < 0)
		return r;
	log_info("shrinking a round of %s, which has %ju commands", round->workload, (uintmax_t)count);
	search.keep = memset(heap_zeroed(count + 1, 1), '1', count);
	r = narrow_down(&search);
	if (r == 0)
		r = describe(&search, search.keep, &result);
	if (r == 0) {
		*smallest = json_incref(result.script);
		member_set_count(*smallest, "steps_in_round", count);
		member_set_text(*smallest, "workload", round->workload);
		member_set_text(*smallest, "kind", round->kind);
		member_set_count(*smallest, "round", round->round);
	}
	replay_worker_result_clear(&result);
	free(search.keep);
	return r;
}
