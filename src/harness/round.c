#include "harness/round.h"

#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "opencl/view.h"

#define ALLOCATION_TRIES 7
#define FIRST_BACK_OFF (5 * MSEC)
#define PAUSE_POLL_INTERVAL (50 * MSEC)

void device_state_rest(const struct device_state *state, struct activity *activity)
{
	if (!state->paused)
		return;
	while (state->paused && !state->stopping) {
		activity_set_state(activity, ACTIVITY_IDLE);
		clock_sleep(PAUSE_POLL_INTERVAL);
	}
	activity_set_state(activity, ACTIVITY_BUSY);
}

/* Memory that was just freed may take a moment to show as free. */
bool card_has_room(const struct card_sensors *sensors, struct activity *activity, uint64_t bytes)
{
	for (uint32_t attempt = 0; attempt < ALLOCATION_TRIES; attempt++) {
		if (attempt > 0)
			clock_sleep(FIRST_BACK_OFF << (attempt - 1));
		activity_enter_call(activity, "the card's sensors");
		const struct maybe room = sensors->room(sensors->card);
		activity_leave_call(activity);
		if (!room.known || room.value >= bytes)
			return true;
	}
	return false;
}

void round_begin(struct round *round)
{
	round->rng = (struct rng){ round->state->plan->seed.value };
	rng_mix_text(&round->rng, round->workload);
	rng_mix_text(&round->rng, round->kind->name);
	rng_mix(&round->rng, round->number);
	rng_mix(&round->rng, round->part);
	round->queues->nonce = (uint32_t)rng_next(&round->rng);
	activity_enter_round(round->queues->activity, round->workload, round->kind->name, round->number);
}

void round_end(struct round *round)
{
	round_reserve(round, 0);
	activity_enter_round(round->queues->activity, "", "", round->number);
}

void round_reserve(struct round *round, uint64_t bytes)
{
	round->queues->activity->bulk_bytes = 0;
	if (round->reserved)
		pool_give(&round->state->pool, round->reserved);
	if (bytes)
		pool_take(&round->state->pool, bytes, round->queues->activity);
	round->reserved = bytes;
	round->queues->activity->bulk_bytes = bytes;
}

uint64_t round_room(const struct round *round)
{
	return smaller(round->state->pool.size, round->queues->context->target->max_allocation);
}

uint64_t round_cap(const struct round *round, uint64_t bytes)
{
	const uint64_t max_size = round->state->plan->max_size;
	return max_size ? smaller(bytes, max_size) : bytes;
}

static int try_to_obtain(struct round *round, struct block *block, first_write *write, const void *contents,
			 bool *retry)
{
	struct queues *queues = round->queues;
	int r = block_allocate(queues, block);
	*retry = r == -ENOMEM || r == -EBADMSG;
	if (r < 0 || !write)
		return r;

	queues->first_use = true;
	r = write(round, block, contents);
	if (r < 0)
		block_free(queues, block);
	queues->first_use = false;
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
	return kernel_probe(round->queues) == -EIO ? -EIO : -ENOMEM;
}

int first_write_from_host(struct round *round, const struct block *block, const void *contents)
{
	return block_write(round->queues, block, contents);
}

uint32_t rng_denial(struct rng *rng, const struct memory_kind *kind)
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
				     .denied = denials[rng_below(rng, COUNT_OF(denials))] & kind->deniable };
	return block_is_usable(&block) ? block.denied : 0;
}

struct queues *round_enter_event_context(struct round *round)
{
	struct event_context *event_context = &round->state->event_context;
	struct queues *own_queues = round->queues;
	activity_lock(own_queues->activity, &event_context->lock);
	event_context->queues.activity = own_queues->activity;
	event_context->queues.nonce = own_queues->nonce;
	round->queues = &event_context->queues;
	return own_queues;
}

void round_leave_event_context(struct round *round, struct queues *own_queues)
{
	round->queues = own_queues;
	pthread_mutex_unlock(&round->state->event_context.lock);
}

void round_report_once(struct round *round, struct failure *failure)
{
	if (!round->has_reported)
		queues_report(round->queues, failure);
	round->has_reported |= !failure_is_warning(failure);
}

struct failure round_finding(const struct round *round, const char *check)
{
	char name[NAME_SIZE];
	TEXT_FORMAT(name, "%s.%s", round->workload, check);
	return failure_make(name, "%s", "");
}
