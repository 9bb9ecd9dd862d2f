#include "harness/resident.h"

#include <errno.h>
#include <stdlib.h>

#include "base/heap.h"

struct canary_pattern chunk_pattern(const struct chunk *chunk, struct rng *rng, enum pattern_style style)
{
	struct canary_pattern contents = { .pattern = {
						   .key = rng_next(rng), .block = chunk->number, .style = style } };
	contents.canary_index = rng_below(rng, chunk->block.size / 8);
	contents.canary_mask = UINT64_C(1) << rng_below(rng, 64);
	return contents;
}

static bool is_allocated(const struct chunk *chunk)
{
	return chunk->block.pointer || chunk->block.buffer;
}

static int allocate_and_pattern(struct round *round, struct chunk *chunk)
{
	/* Not the round's own numbers, or the next round could write the very same pattern. */
	struct rng rng = round->rng;
	rng_mix_text(&rng, "first pattern");
	rng_mix(&rng, chunk->allocations++);
	chunk->contents = chunk_pattern(chunk, &rng, STYLE_RANDOM);

	round->refused_size = chunk->block.size;
	if (!device_state_has_room(round->state, round->queues->activity, chunk->block.size))
		return -ENOMEM;
	round->queues->activity->bulk_bytes = chunk->block.size;
	return round_obtain(round, &chunk->block, passes_write_first, &chunk->contents);
}

static int sweep_locked(struct round *round, struct chunk *chunk, const struct pass *passes, uint32_t count)
{
	chunk->last_round = round->number;
	const int r = passes_run(round, chunk, passes, count);
	if (r == 0 && !chunk->verified_once && block_covers_device(&chunk->block, round->queues->context->target)) {
		chunk->verified_once = true;
		round->state->resident->covered_bytes += chunk->block.size;
	}
	return r;
}

int chunk_sweep(struct round *round, struct chunk *chunk, const struct pass *passes, uint32_t count)
{
	activity_lock(round->queues->activity, &chunk->lock);
	int r = chunk->is_lent || chunk->block.kind != round->kind ? -EBUSY : 0;
	if (r == 0 && !is_allocated(chunk))
		r = allocate_and_pattern(round, chunk);
	if (r == 0)
		r = sweep_locked(round, chunk, passes, count);
	pthread_mutex_unlock(&chunk->lock);
	return r;
}

struct round chunk_begin_round(struct device_state *state, struct queues *queues, const struct chunk *chunk)
{
	struct round round = { .state = state,
			       .queues = queues,
			       .workload = chunk->owner,
			       .kind = chunk->block.kind,
			       .number = chunk->last_round,
			       .part = chunk->number };
	round_begin(&round);
	return round;
}

int chunk_release(struct round *round, struct chunk *chunk)
{
	round->queues->activity->bulk_bytes = chunk->block.size;
	block_free(round->queues, &chunk->block);
	chunk->is_lent = true;
	return round->queues->context->broken ? -EIO : 0;
}

static int verify_and_keep_or_lend(struct round *round, struct chunk *chunk, bool lends)
{
	activity_lock(round->queues->activity, &chunk->lock);
	const int r = is_allocated(chunk) ? sweep_locked(round, chunk, &(struct pass){ .direction = ASCENDING }, 1) : 0;
	if (lends)
		chunk_release(round, chunk);
	pthread_mutex_unlock(&chunk->lock);
	return round->queues->context->broken ? -EIO : r;
}

int chunk_verify(struct round *round, struct chunk *chunk)
{
	return verify_and_keep_or_lend(round, chunk, false);
}

int chunk_invert(struct round *round, struct chunk *chunk)
{
	struct canary_pattern inverse = chunk->contents;
	inverse.pattern.inversion ^= ALL_ONES;
	const struct pass passes[] = { { &inverse, ASCENDING, 0 }, { NULL, ASCENDING, 0 } };
	return chunk_sweep(round, chunk, passes, COUNT_OF(passes));
}

int chunk_lend(struct round *round, struct chunk *chunk)
{
	return verify_and_keep_or_lend(round, chunk, true);
}

int chunk_take_back(struct round *round, struct chunk *chunk)
{
	/* No other thread uses a lent chunk's block, so the sweep need not wait while it is allocated. */
	const int r = allocate_and_pattern(round, chunk);
	activity_lock(round->queues->activity, &chunk->lock);
	chunk->is_lent = false;
	pthread_mutex_unlock(&chunk->lock);
	return r;
}

void chunk_change_kind(struct resident_set *resident, struct chunk *chunk, const struct memory_kind *kind)
{
	pthread_mutex_lock(&resident->kinds_lock);
	chunk->block.kind = kind;
	pthread_mutex_unlock(&resident->kinds_lock);
}

void resident_init(struct resident_set *resident, uint64_t max_chunks)
{
	pthread_mutex_init(&resident->kinds_lock, NULL);
	resident->chunks = heap_zeroed(max_chunks + 1, sizeof *resident->chunks);
}

void resident_clear(struct resident_set *resident)
{
	free(resident->chunks);
	resident->chunks = NULL;
	resident->count = 0;
}

int chunk_add(struct round *round, struct chunk *chunk)
{
	struct resident_set *resident = round->state->resident;
	const int r = allocate_and_pattern(round, chunk);
	if (r < 0)
		return r;
	resident->bytes += chunk->block.size;
	resident->count++;
	return 0;
}

void resident_shrink(struct resident_set *resident)
{
	const struct chunk *chunk = &resident->chunks[--resident->count];
	resident->bytes -= chunk->block.size;
	resident->covered_bytes -= chunk->verified_once ? chunk->block.size : 0;
}

uint32_t resident_count_chunks(const struct resident_set *resident, const struct memory_kind *kind)
{
	uint32_t count = 0;
	for (uint32_t i = 0; i < resident->count; i++)
		count += resident->chunks[i].block.kind == kind;
	return count;
}

struct chunk *resident_chunk(const struct round *round)
{
	struct resident_set *resident = round->state->resident;
	struct chunk *chunk = resident->chunks;
	const struct chunk *last = &resident->chunks[resident->count - 1];
	pthread_mutex_lock(&resident->kinds_lock);
	for (uint32_t passed = 0; chunk < last && (chunk->block.kind != round->kind || passed++ < round->part);)
		chunk++;
	pthread_mutex_unlock(&resident->kinds_lock);
	return chunk;
}
