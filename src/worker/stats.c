#include "worker/stats.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/heap.h"
#include "harness/resident.h"
#include "worker/channel.h"

/* The clock is read several times a second, so a longer gap means that the process was suspended. */
#define MAX_GAP SECOND

void stats_init(struct stats *stats)
{
	*stats = (struct stats){ .lock = PTHREAD_MUTEX_INITIALIZER, .phase = PHASE_PREPARING };
}

void stats_set_phase(struct stats *stats, enum phase phase)
{
	pthread_mutex_lock(&stats->lock);
	stats->phase = phase;
	pthread_mutex_unlock(&stats->lock);
	stats_flush(stats);
}

void stats_set_resources(struct stats *stats, uint64_t threads, uint64_t budget_bytes)
{
	pthread_mutex_lock(&stats->lock);
	stats->threads = threads;
	stats->budget_bytes = budget_bytes;
	pthread_mutex_unlock(&stats->lock);
}

void stats_set_coverage(struct stats *stats, uint64_t resident_bytes, uint64_t pool_bytes)
{
	pthread_mutex_lock(&stats->lock);
	stats->resident_covered = resident_bytes;
	stats->pool_covered = pool_bytes;
	pthread_mutex_unlock(&stats->lock);
}

static uint64_t advance_clock(struct stats *stats)
{
	if (stats->clock_read_at) {
		const uint64_t gap = clock_usec() - stats->clock_read_at;
		stats->clock_read_at += gap;
		stats->elapsed_usec += gap <= MAX_GAP && !stats->paused ? gap : 0;
	}
	return stats->elapsed_usec;
}

uint64_t stats_read_clock(struct stats *stats)
{
	pthread_mutex_lock(&stats->lock);
	const uint64_t elapsed = advance_clock(stats);
	pthread_mutex_unlock(&stats->lock);
	return elapsed;
}

void stats_start_clock(struct stats *stats)
{
	pthread_mutex_lock(&stats->lock);
	stats->clock_read_at = clock_usec();
	pthread_mutex_unlock(&stats->lock);
}

void stats_stop_clock(struct stats *stats)
{
	pthread_mutex_lock(&stats->lock);
	stats->tested_usec = advance_clock(stats);
	stats->clock_read_at = 0;
	pthread_mutex_unlock(&stats->lock);
}

void stats_set_pause(struct stats *stats, bool paused, bool at_rest)
{
	pthread_mutex_lock(&stats->lock);
	advance_clock(stats);
	stats->paused = paused;
	stats->at_rest = paused && at_rest;
	pthread_mutex_unlock(&stats->lock);
}

static struct stats_pair *find_pair(struct stats *stats, const struct round *round)
{
	for (size_t i = 0; i < stats->pair_count; i++)
		if (stats->pairs[i].workload == round->workload && stats->pairs[i].kind == round->kind->name)
			return &stats->pairs[i];
	stats->pairs[stats->pair_count] = (struct stats_pair){ .workload = round->workload, .kind = round->kind->name };
	return &stats->pairs[stats->pair_count++];
}

static void send_progress(struct stats *stats)
{
	struct progress_message progress = {
		.phase = stats->at_rest ? PHASE_PAUSED : stats->phase,
		.threads = stats->threads,
		.budget_bytes = stats->budget_bytes,
		.covered_bytes = stats->resident_covered + stats->pool_covered,
		.tested_usec = stats->tested_usec,
		.measured = stats->measured,
		.resident_is_growing = stats->resident_is_growing,
		.added = heap_zeroed(stats->pair_count, sizeof *progress.added),
	};
	for (size_t i = 0; i < stats->pair_count; i++) {
		struct stats_pair *pair = &stats->pairs[i];
		if (memcmp(&pair->unsent, &(struct counters){ 0 }, sizeof pair->unsent) == 0)
			continue;
		progress.added[progress.added_count++] =
			(struct pair_progress){ pair->workload, pair->kind, pair->unsent, pair->own.work,
						pair->own.busy_usec };
		pair->own = (struct effort){ 0 };
		pair->unsent = (struct counters){ 0 };
	}
	channel_send(&(struct message){ MESSAGE_PROGRESS, .progress = progress });
	free(progress.added);
}

void stats_add_round(struct stats *stats, const struct round *round, int result, const struct effort *effort)
{
	const struct counters refusals = { .refused = round->tally.refused };
	pthread_mutex_lock(&stats->lock);
	struct stats_pair *pair = find_pair(stats, round);
	counters_add(&pair->unsent, result == 0 ? &round->tally : &refusals);
	pair->has_operations |= pair->unsent.operations > 0;
	pair->has_inconclusive_races |= pair->unsent.inconclusive > 0;
	if (result == 0 && effort) {
		pair->own.work += effort->work;
		pair->own.busy_usec += effort->busy_usec;
	}
	if (result == 0)
		measures_keep_best(&stats->measured, &round->measured);
	stats->pool_covered = larger(stats->pool_covered, round->pool_covered);
	stats->resident_covered = round->state->resident->covered_bytes;
	stats->tested_usec = advance_clock(stats);
	/* A pair's first round goes out at once, or a crash right after it would lose the round. */
	if (pair->unsent.rounds && !pair->has_rounds) {
		pair->has_rounds = true;
		send_progress(stats);
	}
	pthread_mutex_unlock(&stats->lock);
}

void stats_add_background_round(struct stats *stats, const struct round *round)
{
	pthread_mutex_lock(&stats->lock);
	counters_add(&find_pair(stats, round)->unsent, &round->tally);
	pthread_mutex_unlock(&stats->lock);
}

static void send_check(struct stats_check *check)
{
	check->latest.count = check->unsent;
	check->sent += check->unsent;
	check->unsent = 0;
	channel_send(&(struct message){ MESSAGE_FAILURE, .failure = check->latest });
}

/* A stuck cell is found thousands of times a second, and must not drown another that is found once. */
static bool note_new_cell(struct stats_check *check, const struct failure *failure)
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

void stats_add_failure(void *listener, const struct failure *failure)
{
	struct stats *stats = listener;
	pthread_mutex_lock(&stats->lock);
	size_t index = 0;
	while (index < stats->check_count && !failure_is_repeat(&stats->checks[index].latest, failure))
		index++;
	if (index == stats->check_count) {
		stats->checks = heap_resize(stats->checks, ++stats->check_count, sizeof *stats->checks);
		stats->checks[index] = (struct stats_check){ 0 };
	}

	struct stats_check *check = &stats->checks[index];
	const bool is_new_cell = note_new_cell(check, failure);
	if (is_new_cell && check->unsent)
		send_check(check);
	check->latest = *failure;
	check->unsent++;
	if (is_new_cell || check->sent < RECORDS_PER_CHECK)
		send_check(check);
	stats->failure_count += !failure_is_warning(failure);
	if (!failure_is_warning(failure))
		stats->failed = true;
	pthread_mutex_unlock(&stats->lock);
}

void stats_note_vacuous_pairs(const struct stats *stats)
{
	for (const struct stats_pair *pair = stats->pairs; pair < stats->pairs + stats->pair_count; pair++)
		if (pair->has_inconclusive_races && !pair->has_operations)
			channel_send_sentence(MESSAGE_NOTE,
					      "the races of %s on %s memory showed nothing: their two sides never met",
					      pair->workload, pair->kind);
}

void stats_flush(struct stats *stats)
{
	pthread_mutex_lock(&stats->lock);
	advance_clock(stats);
	for (size_t i = 0; i < stats->check_count; i++)
		if (stats->checks[i].unsent)
			send_check(&stats->checks[i]);
	send_progress(stats);
	pthread_mutex_unlock(&stats->lock);
}
