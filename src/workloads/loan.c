#include "workloads/loan.h"

#include <errno.h>

/* A card's plain buffers stand in for SVM that the host could not back, so freeing them makes no room for SVM. */
static bool can_lend(const struct plot *plot, const struct target *target)
{
	return target->device.in_host_memory ||
	       (block_can(&plot->block, CAN_BE_POINTED_AT) && !block_can(&plot->block, LIVES_ON_HOST));
}

uint64_t loan_limit(const struct field *field, const struct target *target)
{
	uint64_t bytes = 0;
	for (uint32_t i = 0; i < field->count; i++)
		bytes += can_lend(&field->plots[i], target) ? field->plots[i].block.size : 0;
	return bytes;
}

/* What goes wrong with a plot is the sweep's finding, on the plot's kind. */
static int tend_plot(struct round *round, struct plot *plot, int (*tend)(struct round *upkeep, struct plot *plot))
{
	struct round upkeep = plot_upkeep(round->ground, round->lane, plot);
	const int r = tend(&upkeep, plot);
	round->tally.refused += upkeep.tally.refused;
	round->refused_size = larger(round->refused_size, upkeep.refused_size);
	activity_enter_round(round->lane->activity, round->workload, round->kind->name, round->number);
	return r == -EBADMSG ? 0 : r;
}

int loan_take(struct round *round, uint64_t bytes, struct loan *loan)
{
	struct field *field = round->ground->field;
	uint64_t lent = 0;
	int r = 0;
	for (loan->first_plot = field->count; loan->first_plot > 0 && lent < bytes && r == 0;) {
		struct plot *plot = &field->plots[--loan->first_plot];
		if (!can_lend(plot, round->lane->context->target))
			continue;
		ground_rest(round->ground, round->lane->activity);
		r = tend_plot(round, plot, plot_lend);
		r = r == 0 && round->ground->stopping ? -EBUSY : r;
		lent += plot->block.size;
	}
	if (r == 0)
		round_reserve(round, subtract_or_zero(bytes, lent));
	round->lane->activity->bulk_bytes = bytes;
	round->refused_size = bytes;
	return r == 0 && !ground_has_room(round->ground, round->lane->activity, bytes) ? -ENOMEM : r;
}

int loan_repay(struct round *round, const struct loan *loan, int result)
{
	struct field *field = round->ground->field;
	round_reserve(round, 0);
	for (uint32_t i = loan->first_plot; i < field->count && result != -EIO && !round->ground->stopping; i++) {
		if (!can_lend(&field->plots[i], round->lane->context->target))
			continue;
		ground_rest(round->ground, round->lane->activity);
		const int r = tend_plot(round, &field->plots[i], plot_take_back);
		result = r == -EIO || result == 0 ? r : result;
	}
	return result;
}
