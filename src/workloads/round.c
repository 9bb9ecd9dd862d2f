#include "workloads/round.h"

#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "opencl/view.h"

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

/* Memory that was just freed may take a moment to show as free. */
bool ground_has_room(const struct ground *ground, struct activity *activity, uint64_t bytes)
{
	for (uint32_t attempt = 0; attempt < ALLOCATION_TRIES; attempt++) {
		if (attempt > 0)
			clock_sleep(FIRST_BACK_OFF << (attempt - 1));
		activity_enter_call(activity, "the card's sensors");
		const struct maybe room = ground->gauges.room(ground->gauges.card);
		activity_leave_call(activity);
		if (!room.known || room.value >= bytes)
			return true;
	}
	return false;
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
	if (r < 0 || !write)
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

int first_write_from_host(struct round *round, const struct block *block, const void *contents)
{
	return block_write(round->lane, block, contents);
}

uint32_t dice_denial(struct dice *dice, const struct memory_kind *kind)
{
	static const uint32_t denials[] = {
		0,
		0,
		0,
		CAN_KERNELS_READ,
		CAN_KERNELS_WRITE,
		CAN_HOST_TOUCH,
		CAN_KERNELS_WRITE | CAN_HOST_READ,
		CAN_KERNELS_READ | CAN_HOST_WRITE,
	};
	const struct block block = { .kind = kind,
				     .denied = denials[dice_below(dice, COUNT_OF(denials))] & kind->deniable };
	return block_is_usable(&block) ? block.denied : 0;
}

struct lane *round_enter_annex(struct round *round)
{
	struct annex *annex = &round->ground->annex;
	struct lane *own_lane = round->lane;
	activity_lock(own_lane->activity, &annex->lock);
	annex->lane.activity = own_lane->activity;
	annex->lane.nonce = own_lane->nonce;
	round->lane = &annex->lane;
	return own_lane;
}

void round_leave_annex(struct round *round, struct lane *own_lane)
{
	round->lane = own_lane;
	pthread_mutex_unlock(&round->ground->annex.lock);
}

enum failure_class round_class_of_known_bug(const struct round *round, enum failure_class category)
{
	return round->lane->context->avoids_known_bugs ? CLASS_CONFORMANCE : category;
}

void round_report_once(struct round *round, struct failure *failure)
{
	if (!round->has_reported)
		lane_report(round->lane, failure);
	round->has_reported |= !failure_is_warning(failure);
}

struct failure round_finding(const struct round *round, enum failure_class category, const char *check)
{
	struct failure failure = { .category = category, .count = 1 };
	TEXT_FORMAT(failure.check, "%s.%s", round->workload, check);
	return failure;
}
