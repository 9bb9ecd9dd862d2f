#include "worker/memory_setup.h"

#include <errno.h>

#include "base/units.h"
#include "worker/channel.h"
#include "worker/workload_selection.h"

static int end_upkeep(struct soak *soak, struct round *round, int result)
{
	stats_add_round(&soak->stats, round, result, NULL);
	round_end(round);
	return result == -EBADMSG ? 0 : result;
}

static int tend_chunk(struct soak *soak, struct chunk *chunk, int (*tend)(struct round *round, struct chunk *chunk))
{
	struct round round = chunk_upkeep(&soak->state, &soak->queues, chunk);
	return end_upkeep(soak, &round, tend(&round, chunk));
}

static int add_chunk(struct soak *soak, const struct memory_kind *kind, uint64_t size)
{
	device_state_rest(&soak->state, soak->queues.activity);
	if (!device_state_has_room(&soak->state, soak->queues.activity, size + soak->state.pool.size))
		return -ENOMEM;
	const uint32_t number = soak->resident.count;
	const struct chunk wanted = { .block.kind = kind,
				      .number = number,
				      .keeper = workload_selection_chunk_owner(soak, kind)->name,
				      .last_round = soak->assignment.first_round };
	struct round round = chunk_upkeep(&soak->state, &soak->queues, &wanted);
	const int r = end_upkeep(soak, &round, resident_grow(&round, size));
	return soak->resident.count > number ? tend_chunk(soak, &soak->resident.chunks[number], chunk_invert) : r;
}

/* Each kind gets a chunk before any gets its second, so that a refusal on the way leaves none out. */
static int grow_each_kind(struct soak *soak, bool *grew)
{
	struct supply *supply = &soak->supply;
	*grew = false;
	for (size_t k = 0; k < supply->request.resident_kind_count && !soak->state.stopping; k++) {
		uint64_t *left = &supply->budget.resident[k];
		const uint64_t size = smaller(*left, supply->budget.chunk_size);
		const int r = size ? add_chunk(soak, supply->request.resident_kinds[k], size) : 0;
		if (r == -EIO)
			return r;
		supply->was_refused |= r < 0;
		*left = r < 0 ? 0 : *left - size;
		*grew |= size > 0;
	}
	return 0;
}

/* The driver has nothing left, so the pool's share has to come out of the resident set. */
static int make_room_for_pool(struct soak *soak)
{
	struct resident_set *resident = &soak->resident;
	const uint64_t keep = subtract_or_zero(resident->bytes, soak->state.pool.size);
	while (resident->bytes > keep && resident->count > soak->supply.request.resident_kind_count) {
		if (tend_chunk(soak, &resident->chunks[resident->count - 1], chunk_lend) < 0)
			return -EIO;
		resident_shrink(resident);
	}
	return 0;
}

/* `auto` settles for what is there, but a part of a card does not speak for the card. */
static void tell_what_is_missing(const struct soak *soak)
{
	const struct budget *budget = &soak->supply.budget;
	const uint64_t had = soak->resident.bytes + budget->pool + budget->overhead;
	const bool is_auto = memory_request_is_auto(soak->assignment.plan.memory);
	/* Without a resident set nothing covers the budget, so `auto` has no amount to fall short of. */
	if (had + CHUNK_GRAIN >= budget->wanted || (is_auto && soak->supply.request.resident_kind_count == 0))
		return;
	channel_send_sentence(is_auto && had >= budget->wanted / 4 * 3 ? MESSAGE_NOTE : MESSAGE_INCOMPLETE,
			      "%s of memory was asked for, and only %s was to be had", units_size(budget->wanted).text,
			      units_size(had).text);
}

static struct budget_request describe_needs(const struct soak *soak)
{
	struct budget_request request = {
		.memory = soak->assignment.plan.memory,
		.target = soak->context.target,
		.card_free = card_free_memory(&soak->card),
		.host_share = soak->assignment.host_share,
		.overhead = (soak->assignment.plan.threads + 1) * QUEUES_DEVICE_BYTES,
	};
	for (size_t k = 0; k < soak->state.kind_count; k++) {
		const struct memory_kind *kind = soak->state.kinds[k];
		if (workload_selection_chunk_owner(soak, kind))
			request.resident_kinds[request.resident_kind_count++] = kind;
		for (const struct workload *const *workload = workloads; *workload; workload++)
			request.needs_pool |=
				!(*workload)->covers_resident && workload_selection_includes(soak, *workload, kind);
	}
	return request;
}

static struct maybe read_room(void *card)
{
	const struct maybe free_now = card_free_memory(card);
	return (struct maybe){ free_now.known, subtract_or_zero(free_now.value, CARD_HEADROOM / 2) };
}

static bool read_whether_at_power_limit(void *card)
{
	const struct card_power power = card_power(card);
	return power.milliwatts.known && power.limit_milliwatts.known &&
	       power.milliwatts.value >= power.limit_milliwatts.value / 100 * 99;
}

int memory_setup_plan(struct soak *soak)
{
	struct supply *supply = &soak->supply;
	activity_enter_call(soak->queues.activity, "the card's sensors");
	card_open(&soak->card, &soak->context.target->device, "");
	soak->state.gauges = (struct gauges){ &soak->card, read_room, read_whether_at_power_limit };
	supply->request = describe_needs(soak);
	activity_leave_call(soak->queues.activity);
	if (!supply->request.card_free.known && !soak->context.target->device.in_host_memory)
		channel_send_sentence(
			MESSAGE_NOTE,
			"neither NVML nor sysfs tells the card's free memory, so it is taken block by block");

	struct error error;
	if (budget_divide(&supply->request, &supply->budget, &error) < 0) {
		channel_send_sentence(MESSAGE_INCOMPLETE, "%s", error.message);
		return -ENOMEM;
	}
	const uint64_t resident_bytes = supply->budget.total - supply->budget.pool - supply->budget.overhead;
	resident_init(&soak->resident,
		      resident_bytes / supply->budget.chunk_size + supply->request.resident_kind_count);
	pool_init(&soak->state.pool, supply->budget.pool);
	stats_set_means(&soak->stats, soak->assignment.plan.threads, supply->budget.total);
	return 0;
}

int memory_setup_first_chunks(struct soak *soak)
{
	bool grew = false;
	return grow_each_kind(soak, &grew);
}

int memory_setup_other_chunks(struct soak *soak)
{
	stats_set_phase(&soak->stats, PHASE_ALLOCATING);
	for (bool grew = true; grew;)
		if (grow_each_kind(soak, &grew) < 0)
			return -EIO;
	if (soak->supply.was_refused && make_room_for_pool(soak) < 0)
		return -EIO;
	if (!soak->state.stopping)
		tell_what_is_missing(soak);
	return 0;
}

int memory_setup_verify_resident(struct soak *soak)
{
	int r = 0;
	for (uint32_t i = 0; i < soak->resident.count && r == 0; i++)
		r = tend_chunk(soak, &soak->resident.chunks[i], chunk_verify);
	return r;
}

int memory_setup_release_resident(struct soak *soak)
{
	int r = 0;
	for (uint32_t i = soak->resident.count; i > 0 && r == 0; i--)
		r = tend_chunk(soak, &soak->resident.chunks[i - 1], chunk_release);
	resident_clear(&soak->resident);
	return r;
}
