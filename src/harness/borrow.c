#include "harness/borrow.h"

#include <errno.h>

/* Freeing a card's plain buffer makes room for SVM only if the budget has host memory to back that much SVM. */
static bool can_lend(const struct chunk *chunk, const struct target *target)
{
	return target->device.in_host_memory || chunk->moves_to ||
	       (block_can(&chunk->block, CAN_BE_POINTED_AT) && !block_can(&chunk->block, LIVES_ON_HOST));
}

uint64_t borrow_limit(const struct resident_set *resident, const struct target *target)
{
	uint64_t bytes = 0;
	for (uint32_t i = 0; i < resident->count; i++)
		bytes += can_lend(&resident->chunks[i], target) ? resident->chunks[i].block.size : 0;
	return bytes;
}

/* Runs the action in a round of the chunk's owner, so that a fault in the chunk is not blamed on the borrower. */
static int on_chunk(struct round *round, struct chunk *chunk, int (*action)(struct round *, struct chunk *))
{
	struct round own = chunk_begin_round(round->state, round->queues, chunk);
	const int r = action(&own, chunk);
	round->tally.refused += own.tally.refused;
	round->refused_size = larger(round->refused_size, own.refused_size);
	activity_enter_round(round->queues->activity, round->workload, round->kind->name, round->number);
	return r == -EBADMSG ? 0 : r;
}

int borrow_memory(struct round *round, uint64_t bytes, struct borrowed *borrowed)
{
	struct resident_set *resident = round->state->resident;
	uint64_t lent = 0;
	int r = 0;
	for (borrowed->first_chunk = resident->count; borrowed->first_chunk > 0 && lent < bytes && r == 0;) {
		struct chunk *chunk = &resident->chunks[--borrowed->first_chunk];
		if (!can_lend(chunk, round->queues->context->target))
			continue;
		device_state_rest(round->state, round->queues->activity);
		r = on_chunk(round, chunk, chunk_lend);
		r = r == 0 && round->state->stopping ? -EBUSY : r;
		lent += chunk->block.size;
	}
	if (r == 0)
		round_reserve(round, subtract_or_zero(bytes, lent));
	round->queues->activity->bulk_bytes = bytes;
	round->refused_size = bytes;
	return r == 0 && !device_state_has_room(round->state, round->queues->activity, bytes) ? -ENOMEM : r;
}

int borrow_return(struct round *round, const struct borrowed *borrowed, int result)
{
	struct resident_set *resident = round->state->resident;
	round_reserve(round, 0);
	for (uint32_t i = borrowed->first_chunk; i < resident->count && result != -EIO && !round->state->stopping;
	     i++) {
		if (!can_lend(&resident->chunks[i], round->queues->context->target))
			continue;
		device_state_rest(round->state, round->queues->activity);
		const int r = on_chunk(round, &resident->chunks[i], chunk_take_back);
		result = r == -EIO || result == 0 ? r : result;
	}
	return result;
}
