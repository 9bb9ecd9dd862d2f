#include "worker/provision.h"

#include <errno.h>

#include "base/units.h"
#include "worker/budget.h"
#include "worker/channel.h"

/* The workload in whose name the field's upkeep on this kind is done, or NULL if the field leaves the kind out. */
static const struct workload *field_owner(const struct soak *soak, const struct memory_kind *kind)
{
	for (const struct workload *const *workload = workloads; *workload; workload++)
		if ((*workload)->covers_field && soak_includes(soak, *workload, kind))
			return *workload;
	return NULL;
}

static struct round begin_upkeep(struct soak *soak, const struct memory_kind *kind, uint64_t number, uint32_t part)
{
	struct round round = { .ground = &soak->ground,
			       .lane = &soak->lane,
			       .workload = field_owner(soak, kind)->name,
			       .kind = kind,
			       .number = number,
			       .part = part };
	round_begin(&round);
	return round;
}

static int end_upkeep(struct soak *soak, struct round *round, int result)
{
	ledger_add_round(&soak->ledger, round, result);
	round_end(round);
	return result;
}

static int verify_plot(struct soak *soak, struct plot *plot)
{
	struct round round = begin_upkeep(soak, plot->block.kind, plot->last_round, plot->number);
	const int r = plot_sweep(&round, plot, &(struct pass){ NULL, ASCENDING }, 1);
	return end_upkeep(soak, &round, r) == -EIO ? -EIO : 0;
}

static int release_last_plot(struct soak *soak)
{
	const struct plot *plot = soak->field.plots[soak->field.count - 1];
	struct round round = begin_upkeep(soak, plot->block.kind, plot->last_round, plot->number);
	return end_upkeep(soak, &round, field_shrink(&round));
}

/* Asking a card for more than it has free can hang it, and others may have taken some since the budget was made. */
static int add_plot(struct soak *soak, const struct memory_kind *kind, uint64_t size)
{
	ground_rest(&soak->ground, soak->lane.activity);
	const struct maybe free_now = card_free_memory(&soak->card);
	if (free_now.known && free_now.value < size + soak->ground.pool.size + CARD_HEADROOM / 2)
		return -ENOMEM;
	struct round round = begin_upkeep(soak, kind, soak->order.first_round, soak->field.count);
	const int r = end_upkeep(soak, &round, field_grow(&round, size));
	return r == -EBADMSG ? 0 : r;
}

/* Each kind gets a plot before any gets its second, so that a refusal on the way leaves none out. */
static int grow_field(struct soak *soak, const struct budget_request *request, struct budget *budget)
{
	int refusal = 0;
	for (bool grew = true; grew;) {
		grew = false;
		for (size_t k = 0; k < request->field_kind_count && !soak->ground.stopping; k++) {
			const uint64_t size = smaller(budget->field[k], budget->plot_size);
			const int r = size ? add_plot(soak, request->field_kinds[k], size) : 0;
			if (r == -EIO)
				return r;
			refusal = r < 0 ? r : refusal;
			budget->field[k] = r < 0 ? 0 : budget->field[k] - size;
			grew |= size > 0;
		}
	}
	return refusal;
}

/* The driver has nothing left, so the pool's share has to come out of the field. */
static int make_room_for_pool(struct soak *soak, const struct budget_request *request)
{
	const uint64_t keep = subtract_or_zero(soak->field.bytes, soak->ground.pool.size);
	while (soak->field.bytes > keep && soak->field.count > request->field_kind_count) {
		struct plot *last = soak->field.plots[soak->field.count - 1];
		if (verify_plot(soak, last) < 0)
			return -EIO;
		soak->field.covered_bytes -= last->verified_once ? last->block.size : 0;
		if (release_last_plot(soak) < 0)
			return -EIO;
	}
	return 0;
}

/* `auto` settles for what is there, but a part of a card does not speak for the card. */
static void tell_what_is_missing(const struct soak *soak, const struct budget *budget, uint64_t had)
{
	if (had + FIELD_GRAIN >= budget->wanted || soak->ground.stopping)
		return;
	const bool acceptable = memory_request_is_auto(soak->order.plan.memory) && had >= budget->wanted / 4 * 3;
	channel_send_sentence(acceptable ? "note" : "shortfall",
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
		if (field_owner(soak, kind))
			request.field_kinds[request.field_kind_count++] = kind;
		for (const struct workload *const *workload = workloads; *workload; workload++)
			request.needs_pool |= !(*workload)->covers_field && soak_includes(soak, *workload, kind);
	}
	return request;
}

int provision_memory(struct soak *soak)
{
	activity_enter_call(soak->lane.activity, "the card's sensors");
	card_open(&soak->card, &soak->context.target->device, "");
	const struct budget_request request = describe_needs(soak);
	activity_leave_call(soak->lane.activity);
	if (!request.card_free.known && !request.target->device.in_host_memory)
		channel_send_sentence(
			"note", "neither NVML nor sysfs tells the card's free memory, so it is taken block by block");

	struct budget budget;
	struct error error;
	if (budget_divide(&request, &budget, &error) < 0) {
		channel_send_sentence("shortfall", "%s", error.message);
		return -ENOMEM;
	}
	pool_init(&soak->ground.pool, budget.pool);
	ledger_set_means(&soak->ledger, soak->order.plan.threads, budget.total);
	ledger_set_phase(&soak->ledger, "allocating");

	int r = grow_field(soak, &request, &budget);
	if (r == -ENOMEM)
		r = make_room_for_pool(soak, &request);
	/* Without a field nothing covers the budget, so `auto` has no amount to fall short of. */
	if (r == 0 && (request.field_kind_count > 0 || !memory_request_is_auto(request.memory)))
		tell_what_is_missing(soak, &budget, soak->field.bytes + budget.pool + budget.overhead);
	return r;
}

int provision_verify_field(struct soak *soak)
{
	int r = 0;
	for (uint32_t i = 0; i < soak->field.count && r == 0; i++)
		r = verify_plot(soak, soak->field.plots[i]);
	return r;
}

int provision_release_field(struct soak *soak)
{
	int r = 0;
	while (soak->field.count > 0 && r == 0)
		r = release_last_plot(soak);
	return r;
}
