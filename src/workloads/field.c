#include "workloads/field.h"

#include <errno.h>
#include <stdlib.h>

#include "base/heap.h"
#include "workloads/passes.h"

struct planted_pattern plot_pattern(const struct plot *plot, struct dice *dice, enum pattern_style style)
{
	struct planted_pattern planted = { .pattern = {
						   .key = dice_roll(dice), .block = plot->number, .style = style } };
	planted.plant_index = dice_below(dice, plot->block.size / 8);
	planted.plant_mask = UINT64_C(1) << dice_below(dice, 64);
	return planted;
}

static bool is_allocated(const struct plot *plot)
{
	return plot->block.pointer || plot->block.buffer;
}

static int sow(struct round *round, struct plot *plot)
{
	/* Dice of its own, or the next round could write the very same pattern. */
	struct dice dice = round->dice;
	dice_stir_text(&dice, "first pattern");
	dice_stir(&dice, plot->plantings++);
	plot->contents = plot_pattern(plot, &dice, STYLE_RANDOM);

	round->refused_size = plot->block.size;
	if (!ground_has_room(round->ground, round->lane->activity, plot->block.size))
		return -ENOMEM;
	round->lane->activity->bulk_bytes = plot->block.size;
	return round_obtain(round, &plot->block, passes_write_first, &plot->contents);
}

static int sweep_locked(struct round *round, struct plot *plot, const struct pass *passes, uint32_t count)
{
	plot->last_round = round->number;
	const int r = passes_run(round, plot, passes, count);
	if (r == 0 && !plot->verified_once && block_covers_device(&plot->block, round->lane->context->target)) {
		plot->verified_once = true;
		round->ground->field->covered_bytes += plot->block.size;
	}
	return r;
}

int plot_sweep(struct round *round, struct plot *plot, const struct pass *passes, uint32_t count)
{
	activity_lock(round->lane->activity, &plot->lock);
	int r = plot->is_lent ? -EBUSY : 0;
	if (r == 0 && !is_allocated(plot))
		r = sow(round, plot);
	if (r == 0)
		r = sweep_locked(round, plot, passes, count);
	pthread_mutex_unlock(&plot->lock);
	return r;
}

struct round plot_upkeep(struct ground *ground, struct lane *lane, const struct plot *plot)
{
	struct round round = { .ground = ground,
			       .lane = lane,
			       .workload = plot->keeper,
			       .kind = plot->block.kind,
			       .number = plot->last_round,
			       .part = plot->number };
	round_begin(&round);
	return round;
}

int plot_release(struct round *round, struct plot *plot)
{
	round->lane->activity->bulk_bytes = plot->block.size;
	block_free(round->lane, &plot->block);
	plot->is_lent = true;
	return round->lane->context->broken ? -EIO : 0;
}

static int verify_and_keep_or_lend(struct round *round, struct plot *plot, bool lends)
{
	activity_lock(round->lane->activity, &plot->lock);
	const int r = is_allocated(plot) ? sweep_locked(round, plot, &(struct pass){ .direction = ASCENDING }, 1) : 0;
	if (lends)
		plot_release(round, plot);
	pthread_mutex_unlock(&plot->lock);
	return round->lane->context->broken ? -EIO : r;
}

int plot_verify(struct round *round, struct plot *plot)
{
	return verify_and_keep_or_lend(round, plot, false);
}

int plot_invert(struct round *round, struct plot *plot)
{
	struct planted_pattern inverse = plot->contents;
	inverse.pattern.inversion ^= ALL_ONES;
	const struct pass passes[] = { { &inverse, ASCENDING, 0 }, { NULL, ASCENDING, 0 } };
	return plot_sweep(round, plot, passes, COUNT_OF(passes));
}

int plot_lend(struct round *round, struct plot *plot)
{
	return verify_and_keep_or_lend(round, plot, true);
}

int plot_take_back(struct round *round, struct plot *plot)
{
	/* No other thread uses a lent plot's block, so the sweep need not wait while it is allocated. */
	const int r = sow(round, plot);
	activity_lock(round->lane->activity, &plot->lock);
	plot->is_lent = false;
	pthread_mutex_unlock(&plot->lock);
	return r;
}

void field_init(struct field *field, uint64_t most_plots)
{
	field->plots = heap_zeroed(most_plots + 1, sizeof *field->plots);
}

void field_clear(struct field *field)
{
	free(field->plots);
	field->plots = NULL;
	field->count = 0;
}

int field_grow(struct round *round, uint64_t size)
{
	struct field *field = round->ground->field;
	struct plot *plot = &field->plots[field->count];
	*plot = (struct plot){
		.block = { .kind = round->kind, .size = size },
		.number = field->count,
		.keeper = round->workload,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.last_round = round->number,
	};
	const int r = sow(round, plot);
	if (r < 0)
		return r;
	field->bytes += size;
	field->count++;
	return 0;
}

void field_shrink(struct field *field)
{
	const struct plot *plot = &field->plots[--field->count];
	field->bytes -= plot->block.size;
	field->covered_bytes -= plot->verified_once ? plot->block.size : 0;
}

uint32_t field_count_plots(const struct field *field, const struct memory_kind *kind)
{
	uint32_t count = 0;
	for (uint32_t i = 0; i < field->count; i++)
		count += field->plots[i].block.kind == kind;
	return count;
}

struct plot *field_plot(const struct round *round)
{
	struct plot *plot = round->ground->field->plots;
	for (uint32_t passed = 0; plot->block.kind != round->kind || passed++ < round->part;)
		plot++;
	return plot;
}
