#include "cli/replay_rounds.h"

#include "base/clock.h"
#include "base/json_util.h"
#include "base/text.h"
#include "report/saved_run.h"

enum {
	TRIES = 3
};

/* For all rounds of a device together. Who asks for a program will wait longer for a race between threads. */
#define TIME_TO_REPEAT (8 * SECOND)
#define TIME_TO_REPEAT_FOR_PROGRAM MINUTE

uint64_t replay_threads(const json_t *saved)
{
	return smaller(larger(member_count(saved, "threads"), 1), MAX_THREADS - 1);
}

static void add_round(struct round_list *list, const json_t *record, json_t *reasons)
{
	const struct replay_round round = { .workload = member_text(record, "workload"),
					    .kind = member_text(record, "kind"),
					    .round = member_count(record, "round"),
					    .tries = TRIES };
	if (!*round.workload || !*round.kind || !json_object_get(record, "round")) {
		sentences_add(reasons, "a failure that names no round cannot be repeated");
		return;
	}
	for (const struct replay_round *known = list->rounds; known < list->rounds + list->count; known++)
		if (known->round == round.round && strcmp(known->workload, round.workload) == 0 &&
		    strcmp(known->kind, round.kind) == 0)
			return;
	if (list->count == MAX_ROUNDS)
		sentences_add(reasons, "only the first 20 failing rounds of a device are repeated");
	else
		list->rounds[list->count++] = round;
}

bool replay_wants(const struct replay_request *request, const json_t *record)
{
	return request->check_wanted ? member_is(record, "check", request->check_wanted)
				     : saved_record_fails(request->run, record);
}

struct round_list round_list_of(const struct replay_request *request, const json_t *device, json_t *reasons)
{
	json_auto_t *records = saved_items_of(request->run, "failures", device);
	struct round_list list = { 0 };
	for (size_t pass = 0; pass < 2; pass++)
		FOR_EACH(record, records)
			if (member_is(record, "severity", pass ? "warning" : "failure") &&
			    replay_wants(request, record))
				add_round(&list, record, reasons);
	return list;
}

/* Gives whether a wanted failure came again. A warning that is asked for by name counts, and no other that did not. */
static bool sift_failures(const struct replay_request *request, json_t *failures)
{
	bool has_wanted = false;
	for (size_t i = json_array_size(failures); i-- > 0;) {
		const json_t *record = json_array_get(failures, i);
		has_wanted |= replay_wants(request, record);
		if (!replay_wants(request, record) && !saved_record_fails(request->run, record))
			json_array_remove(failures, i);
	}
	return has_wanted;
}

/* A fault of another kind is not the one that is sought, but it ends the worker's repeats and so rules out a pass. */
static void drop_failures_of_other_kinds(const struct replay_request *request, const struct round_list *list,
					 struct replay_worker_result *result)
{
	for (size_t i = json_array_size(result->failures); i-- > 0;) {
		const json_t *record = json_array_get(result->failures, i);
		const char *kind = member_text(record, "kind");
		bool is_own = !*kind;
		for (const struct replay_round *round = list->rounds; round < list->rounds + list->count; round++)
			is_own |= strcmp(round->kind, kind) == 0;
		if (is_own)
			continue;
		char reason[SENTENCE_SIZE];
		TEXT_FORMAT(reason, "a failure of %s on %s memory cut the replay short", member_text(record, "check"),
			    kind);
		if (saved_record_fails(request->run, record))
			sentences_add(result->incomplete_reasons, reason);
		json_array_remove(result->failures, i);
	}
}

/* A later worker takes back nothing that an earlier one found. Only its own failures take the place of theirs. */
static void merge_result(struct replay_worker_result *result, const struct replay_worker_result *later)
{
	FOR_EACH(reason, later->incomplete_reasons)
		sentences_add(result->incomplete_reasons, text_of(reason));
	if (json_array_size(later->failures) > 0)
		json_array_clear(result->failures);
	json_array_extend(result->failures, later->failures);
}

/* Returns 1 if a wanted failure came again. */
static int repeat_for_a_while(const struct replay_request *request, const struct replay_setup *setup,
			      struct round_list *list, struct replay_round how, struct replay_worker_result *result,
			      struct error *error)
{
	for (struct replay_round *round = list->rounds; round < list->rounds + list->count; round++) {
		round->threads = how.threads;
		round->usec = larger(how.usec / list->count, SECOND);
		round->among_kinds = how.among_kinds;
		round->tries = 0;
	}
	/* Another failure than the wanted one may end a worker early. */
	const uint64_t deadline = clock_usec() + how.usec;
	int r = 0;
	for (bool has_ended_early = true; r == 0 && has_ended_early && clock_usec() < deadline;) {
		struct replay_worker_result later;
		r = replay_worker_rounds(setup, list->rounds, list->count, &later, error);
		has_ended_early = json_array_size(later.failures) > 0;
		if (how.among_kinds)
			drop_failures_of_other_kinds(request, list, &later);
		r = r < 0 ? r : sift_failures(request, later.failures);
		merge_result(result, &later);
		replay_worker_result_clear(&later);
	}
	return r;
}

static bool ran_on_other_kinds(const json_t *saved, const struct round_list *list)
{
	FOR_EACH(pair, json_object_get(saved, "workloads"))
		for (const struct replay_round *round = list->rounds; round < list->rounds + list->count; round++)
			if (member_is(pair, "name", round->workload) && !member_is(pair, "kind", round->kind) &&
			    member_count(pair, "rounds") > 0)
				return true;
	return false;
}

int round_list_repeat(struct round_list *list, const struct replay_request *request, const json_t *saved,
		      const struct replay_setup *setup, struct replay_worker_result *result, struct error *error)
{
	const uint64_t threads = replay_threads(saved);
	int r = replay_worker_rounds(setup, list->rounds, list->count, result, error);
	r = r < 0 ? r : sift_failures(request, result->failures);
	const uint64_t usec = request->shrinks && threads > 1 ? TIME_TO_REPEAT_FOR_PROGRAM : TIME_TO_REPEAT;
	if (r == 0 && (threads > 1 || request->shrinks))
		r = repeat_for_a_while(request, setup, list, (struct replay_round){ .threads = threads, .usec = usec },
				       result, error);
	/* Threads with the same round take turns if it needs most of the memory. In the run each had another. */
	if (r == 0 && (threads > 1 || ran_on_other_kinds(saved, list)))
		r = repeat_for_a_while(
			request, setup, list,
			(struct replay_round){ .threads = threads, .usec = TIME_TO_REPEAT, .among_kinds = true },
			result, error);
	return r < 0 ? r : 0;
}
