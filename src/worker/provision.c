#include "worker/provision.h"

#include <errno.h>

#include "base/units.h"
#include "worker/channel.h"
#include "worker/lineup.h"

static int end_upkeep(struct soak *soak, struct round *round, int result)
{
	ledger_add_round(&soak->ledger, round, result, NULL);
	round_end(round);
	return result == -EBADMSG ? 0 : result;
}

static int tend_plot(struct soak *soak, struct plot *plot, int (*tend)(struct round *round, struct plot *plot))
{
	struct round round = plot_upkeep(&soak->ground, &soak->lane, plot);
	return end_upkeep(soak, &round, tend(&round, plot));
}

static int add_plot(struct soak *soak, const struct memory_kind *kind, uint64_t size)
{
	ground_rest(&soak->ground, soak->lane.activity);
	if (!ground_has_room(&soak->ground, soak->lane.activity, size + soak->ground.pool.size))
		return -ENOMEM;
	const uint32_t number = soak->field.count;
	const struct plot wanted = { .block.kind = kind,
				     .number = number,
				     .keeper = lineup_field_keeper(soak, kind)->name,
				     .last_round = soak->order.first_round };
	struct round round = plot_upkeep(&soak->ground, &soak->lane, &wanted);
	const int r = end_upkeep(soak, &round, field_grow(&round, size));
	return soak->field.count > number ? tend_plot(soak, &soak->field.plots[number], plot_invert) : r;
}

/* Each kind gets a plot before any gets its second, so that a refusal on the way leaves none out. */
static int grow_each_kind(struct soak *soak, bool *grew)
{
	struct supply *supply = &soak->supply;
	*grew = false;
	for (size_t k = 0; k < supply->request.field_kind_count && !soak->ground.stopping; k++) {
		uint64_t *left = &supply->budget.field[k];
		const uint64_t size = smaller(*left, supply->budget.plot_size);
		const int r = size ? add_plot(soak, supply->request.field_kinds[k], size) : 0;
		if (r == -EIO)
			return r;
		supply->was_refused |= r < 0;
		*left = r < 0 ? 0 : *left - size;
		*grew |= size > 0;
	}
	return 0;
}

/* The driver has nothing left, so the pool's share has to come out of the field. */
static int make_room_for_pool(struct soak *soak)
{
	struct field *field = &soak->field;
	const uint64_t keep = subtract_or_zero(field->bytes, soak->ground.pool.size);
	while (field->bytes > keep && field->count > soak->supply.request.field_kind_count) {
		if (tend_plot(soak, &field->plots[field->count - 1], plot_lend) < 0)
			return -EIO;
		field_shrink(field);
	}
	return 0;
}

/* `auto` settles for what is there, but a part of a card does not speak for the card. */
static void tell_what_is_missing(const struct soak *soak)
{
	const struct budget *budget = &soak->supply.budget;
	const uint64_t had = soak->field.bytes + budget->pool + budget->overhead;
	const bool is_auto = memory_request_is_auto(soak->order.plan.memory);
	/* Without a field nothing covers the budget, so `auto` has no amount to fall short of. */
	if (had + FIELD_GRAIN >= budget->wanted || (is_auto && soak->supply.request.field_kind_count == 0))
		return;
	channel_send_sentence(is_auto && had >= budget->wanted / 4 * 3 ? "note" : "shortfall",
			      "%s of memory was asked for, and only %s was to be had", units_size(budget->wanted).text,
			      units_size(had).text);
}

static struct budget_request describe_needs(const struct soak *soak)
{
	struct budget_request request = {
		.memory = soak->order.plan.memory,
		.target = soak->context.target,
		.card_free = card_free_memory(&soak->card),
		.host_share = soak->order.host_share,
		.overhead = (soak->order.plan.threads + 1) * LANE_DEVICE_BYTES,
	};
	for (size_t k = 0; k < soak->ground.kind_count; k++) {
		const struct memory_kind *kind = soak->ground.kinds[k];
		if (lineup_field_keeper(soak, kind))
			request.field_kinds[request.field_kind_count++] = kind;
		for (const struct workload *const *workload = workloads; *workload; workload++)
			request.needs_pool |= !(*workload)->covers_field && lineup_includes(soak, *workload, kind);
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

int provision_plan(struct soak *soak)
{
	struct supply *supply = &soak->supply;
	activity_enter_call(soak->lane.activity, "the card's sensors");
	card_open(&soak->card, &soak->context.target->device, "");
	soak->ground.gauges = (struct gauges){ &soak->card, read_room, read_whether_at_power_limit };
	supply->request = describe_needs(soak);
	activity_leave_call(soak->lane.activity);
	if (!supply->request.card_free.known && !soak->context.target->device.in_host_memory)
		channel_send_sentence(
			"note", "neither NVML nor sysfs tells the card's free memory, so it is taken block by block");

	struct error error;
	if (budget_divide(&supply->request, &supply->budget, &error) < 0) {
		channel_send_sentence("shortfall", "%s", error.message);
		return -ENOMEM;
	}
	const uint64_t field_bytes = supply->budget.total - supply->budget.pool - supply->budget.overhead;
	field_init(&soak->field, field_bytes / supply->budget.plot_size + supply->request.field_kind_count);
	pool_init(&soak->ground.pool, supply->budget.pool);
	ledger_set_means(&soak->ledger, soak->order.plan.threads, supply->budget.total);
	return 0;
}

int provision_first_plots(struct soak *soak)
{
	bool grew = false;
	return grow_each_kind(soak, &grew);
}

int provision_other_plots(struct soak *soak)
{
	ledger_set_phase(&soak->ledger, "allocating");
	for (bool grew = true; grew;)
		if (grow_each_kind(soak, &grew) < 0)
			return -EIO;
	if (soak->supply.was_refused && make_room_for_pool(soak) < 0)
		return -EIO;
	if (!soak->ground.stopping)
		tell_what_is_missing(soak);
	return 0;
}

int provision_verify_field(struct soak *soak)
{
	int r = 0;
	for (uint32_t i = 0; i < soak->field.count && r == 0; i++)
		r = tend_plot(soak, &soak->field.plots[i], plot_verify);
	return r;
}

int provision_release_field(struct soak *soak)
{
	int r = 0;
	for (uint32_t i = soak->field.count; i > 0 && r == 0; i--)
		r = tend_plot(soak, &soak->field.plots[i - 1], plot_release);
	field_clear(&soak->field);
	return r;
}
