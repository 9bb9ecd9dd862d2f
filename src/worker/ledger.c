#include "worker/ledger.h"

#include "base/clock.h"
#include "base/heap.h"
#include "model/json_util.h"
#include "worker/channel.h"
#include "workloads/field.h"

/* The ledger is flushed several times a second, so a longer gap means that nothing of ours was running. */
#define LONGEST_GAP SECOND

void ledger_init(struct ledger *ledger)
{
	*ledger = (struct ledger){ .lock = PTHREAD_MUTEX_INITIALIZER, .phase = "preparing" };
}

void ledger_set_phase(struct ledger *ledger, const char *phase)
{
	pthread_mutex_lock(&ledger->lock);
	ledger->phase = phase;
	pthread_mutex_unlock(&ledger->lock);
	ledger_flush(ledger);
}

void ledger_set_means(struct ledger *ledger, uint64_t threads, uint64_t budget_bytes)
{
	pthread_mutex_lock(&ledger->lock);
	ledger->threads = threads;
	ledger->budget_bytes = budget_bytes;
	pthread_mutex_unlock(&ledger->lock);
}

static uint64_t advance_clock(struct ledger *ledger)
{
	if (ledger->last_glance) {
		const uint64_t gap = clock_usec() - ledger->last_glance;
		ledger->last_glance += gap;
		ledger->elapsed_usec += gap <= LONGEST_GAP && !ledger->held ? gap : 0;
	}
	return ledger->elapsed_usec;
}

uint64_t ledger_read_clock(struct ledger *ledger)
{
	pthread_mutex_lock(&ledger->lock);
	const uint64_t elapsed = advance_clock(ledger);
	pthread_mutex_unlock(&ledger->lock);
	return elapsed;
}

void ledger_start_clock(struct ledger *ledger)
{
	pthread_mutex_lock(&ledger->lock);
	ledger->last_glance = clock_usec();
	pthread_mutex_unlock(&ledger->lock);
}

void ledger_stop_clock(struct ledger *ledger)
{
	pthread_mutex_lock(&ledger->lock);
	ledger->tested_usec = advance_clock(ledger);
	ledger->last_glance = 0;
	pthread_mutex_unlock(&ledger->lock);
}

void ledger_set_pause(struct ledger *ledger, bool held, bool at_rest)
{
	pthread_mutex_lock(&ledger->lock);
	advance_clock(ledger);
	ledger->held = held;
	ledger->at_rest = held && at_rest;
	pthread_mutex_unlock(&ledger->lock);
}

static struct ledger_pair *find_pair(struct ledger *ledger, const struct round *round)
{
	for (size_t i = 0; i < ledger->pair_count; i++)
		if (ledger->pairs[i].workload == round->workload && ledger->pairs[i].kind == round->kind->name)
			return &ledger->pairs[i];
	ledger->pairs[ledger->pair_count] =
		(struct ledger_pair){ .workload = round->workload, .kind = round->kind->name };
	return &ledger->pairs[ledger->pair_count++];
}

static void send_progress(struct ledger *ledger)
{
	json_t *pairs = json_array();
	for (size_t i = 0; i < ledger->pair_count; i++) {
		struct ledger_pair *pair = &ledger->pairs[i];
		if (memcmp(&pair->unsent, &(struct counters){ 0 }, sizeof pair->unsent) == 0)
			continue;
		json_t *object = json_pack("{ssss}", "name", pair->workload, "kind", pair->kind);
		counters_write(&pair->unsent, object);
		member_set_count(object, "own_work", pair->own.work);
		member_set_count(object, "busy_usec", pair->own.busy_usec);
		json_array_append_new(pairs, object);
		pair->own = (struct effort){ 0 };
		pair->unsent = (struct counters){ 0 };
	}
	json_t *message = json_pack("{ssso}", "phase", ledger->at_rest ? "paused" : ledger->phase, "added", pairs);
	member_set_count(message, "threads", ledger->threads);
	member_set_count(message, "budget_bytes", ledger->budget_bytes);
	member_set_count(message, "covered_bytes", ledger->field_covered + ledger->pool_covered);
	member_set_count(message, "tested_usec", ledger->tested_usec);
	channel_send("progress", message);
}

void ledger_add_round(struct ledger *ledger, const struct round *round, int result, const struct effort *effort)
{
	const struct counters refusals = { .refused = round->tally.refused };
	pthread_mutex_lock(&ledger->lock);
	struct ledger_pair *pair = find_pair(ledger, round);
	counters_add(&pair->unsent, result == 0 ? &round->tally : &refusals);
	pair->has_operations |= pair->unsent.operations > 0;
	pair->has_inconclusive_races |= pair->unsent.inconclusive > 0;
	if (result == 0 && effort) {
		pair->own.work += effort->work;
		pair->own.busy_usec += effort->busy_usec;
	}
	ledger->pool_covered = larger(ledger->pool_covered, round->pool_covered);
	ledger->field_covered = round->ground->field->covered_bytes;
	ledger->tested_usec = advance_clock(ledger);
	/* A pair's first round goes out at once, or a crash right after it would leave the pair waiting. */
	if (pair->unsent.rounds && !pair->has_rounds) {
		pair->has_rounds = true;
		send_progress(ledger);
	}
	pthread_mutex_unlock(&ledger->lock);
}

static void send_check(struct ledger_check *check)
{
	check->latest.count = check->unsent;
	check->sent += check->unsent;
	check->unsent = 0;
	channel_send("failure", failure_to_json(&check->latest));
}

/* A stuck cell is found thousands of times a second, and must not drown another that is found once. */
static bool note_new_cell(struct ledger_check *check, const struct failure *failure)
{
	if (!failure_names_cell(failure) || check->cell_count == CELLS_PER_CHECK)
		return false;
	for (uint32_t i = 0; i < check->cell_count; i++)
		if (check->cells[i].block == failure->block.value && check->cells[i].offset == failure->offset.value)
			return false;
	check->cells[check->cell_count].block = failure->block.value;
	check->cells[check->cell_count++].offset = failure->offset.value;
	return true;
}

void ledger_add_failure(void *listener, const struct failure *failure)
{
	struct ledger *ledger = listener;
	pthread_mutex_lock(&ledger->lock);
	size_t index = 0;
	while (index < ledger->check_count && !failure_is_repeat(&ledger->checks[index].latest, failure))
		index++;
	if (index == ledger->check_count) {
		ledger->checks = heap_resize(ledger->checks, ++ledger->check_count, sizeof *ledger->checks);
		ledger->checks[index] = (struct ledger_check){ 0 };
	}

	struct ledger_check *check = &ledger->checks[index];
	const bool is_new_cell = note_new_cell(check, failure);
	if (is_new_cell && check->unsent)
		send_check(check);
	check->latest = *failure;
	check->unsent++;
	if (is_new_cell || check->sent < RECORDS_PER_CHECK)
		send_check(check);
	ledger->failure_count += !failure_is_warning(failure);
	if (!failure_is_warning(failure))
		ledger->failed = true;
	pthread_mutex_unlock(&ledger->lock);
}

void ledger_note_vacuous_pairs(const struct ledger *ledger)
{
	for (const struct ledger_pair *pair = ledger->pairs; pair < ledger->pairs + ledger->pair_count; pair++)
		if (pair->has_inconclusive_races && !pair->has_operations)
			channel_send_sentence("note",
					      "the races of %s on %s memory showed nothing: their two sides never met",
					      pair->workload, pair->kind);
}

void ledger_flush(struct ledger *ledger)
{
	pthread_mutex_lock(&ledger->lock);
	advance_clock(ledger);
	for (size_t i = 0; i < ledger->check_count; i++)
		if (ledger->checks[i].unsent)
			send_check(&ledger->checks[i]);
	send_progress(ledger);
	pthread_mutex_unlock(&ledger->lock);
}
