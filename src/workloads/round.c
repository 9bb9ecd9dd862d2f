#include "workloads/round.h"

#include <errno.h>

#include "base/clock.h"
#include "base/text.h"

enum {
	ALLOCATION_TRIES = 7
};

#define FIRST_BACK_OFF (5 * MSEC)
#define REST_BETWEEN_LOOKS (50 * MSEC)

void ground_rest(const struct ground *ground, struct activity *activity)
{
	if (!ground->paused)
		return;
	while (ground->paused && !ground->stopping) {
		activity_set_state(activity, ACTIVITY_IDLE);
		clock_sleep(REST_BETWEEN_LOOKS);
	}
	activity_set_state(activity, ACTIVITY_BUSY);
}

void round_begin(struct round *round)
{
	round->dice = (struct dice){ round->ground->plan->seed.value };
	dice_stir_text(&round->dice, round->workload);
	dice_stir_text(&round->dice, round->kind->name);
	dice_stir(&round->dice, round->number);
	dice_stir(&round->dice, round->part);
	round->lane->nonce = (uint32_t)dice_roll(&round->dice);
	activity_enter_round(round->lane->activity, round->workload, round->kind->name, round->number);
}

void round_end(struct round *round)
{
	round_reserve(round, 0);
	activity_enter_round(round->lane->activity, "", "", round->number);
}

void round_reserve(struct round *round, uint64_t bytes)
{
	round->lane->activity->bulk_bytes = 0;
	if (round->reserved)
		pool_give(&round->ground->pool, round->reserved);
	if (bytes)
		pool_take(&round->ground->pool, bytes, round->lane->activity);
	round->reserved = bytes;
	round->lane->activity->bulk_bytes = bytes;
}

uint64_t round_room(const struct round *round)
{
	return smaller(round->ground->pool.size, round->lane->context->target->max_allocation);
}

uint64_t round_cap(const struct round *round, uint64_t bytes)
{
	const uint64_t max_size = round->ground->plan->max_size;
	return max_size ? smaller(bytes, max_size) : bytes;
}

static int try_to_obtain(struct round *round, struct block *block, first_write *write, const void *contents,
			 bool *retry)
{
	struct lane *lane = round->lane;
	int r = block_allocate(lane, block);
	*retry = r == -ENOMEM || r == -EBADMSG;
	if (r < 0)
		return r;

	lane->first_use = true;
	r = write(round, block, contents);
	if (r < 0)
		block_free(lane, block);
	lane->first_use = false;
	*retry = r == -ENOMEM;
	return r;
}

int round_obtain(struct round *round, struct block *block, first_write *write, const void *contents)
{
	int r = 0;
	bool retry = true;
	for (uint32_t attempt = 0; attempt < ALLOCATION_TRIES && retry; attempt++) {
		if (r == -ENOMEM)
			clock_sleep(FIRST_BACK_OFF << (attempt - 1));
		r = try_to_obtain(round, block, write, contents, &retry);
		round->tally.refused += r == -ENOMEM;
	}
	if (r != -ENOMEM)
		return r;

	/* A device that is gone refuses everything too, and that is a failure. */
	round->refused_size = block->size;
	return kernel_probe(round->lane) == -EIO ? -EIO : -ENOMEM;
}

struct failure round_finding(const struct round *round, enum failure_class category, const char *check)
{
	struct failure failure = { .category = category, .count = 1 };
	TEXT_FORMAT(failure.check, "%s.%s", round->workload, check);
	return failure;
}
