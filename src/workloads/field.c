#include "workloads/field.h"

#include <errno.h>
#include <stdlib.h>

#include "base/heap.h"
#include "workloads/findings.h"

enum {
	SAMPLE_BYTES = 4096
};

static const char header_text[] = {
#include "kernels/sweep.h.inc"
	0
};

static const char body_text[] = {
#include "kernels/sweep.cl.inc"
	0
};

static const struct program_source program = { .header = header_text, .body = body_text };
static const struct kernel_source pass_kernel = { &program, "sweep_pass", sizeof(struct sweep_job) };
const struct kernel_source *const field_kernels[] = { &pass_kernel, NULL };

static uint32_t tiles_of(const struct block *block)
{
	return (uint32_t)(block->size / FIELD_GRAIN);
}

static uint32_t common_factor(uint32_t a, uint32_t b)
{
	while (b) {
		const uint32_t rest = a % b;
		a = b;
		b = rest;
	}
	return a;
}

static void choose_order(struct sweep_job *job, struct dice *dice, enum direction direction, uint32_t tiles)
{
	job->first = direction == ASCENDING ? 0 : tiles - 1;
	job->step = direction == ASCENDING ? 1 : tiles - 1;
	if (direction != SCATTERED)
		return;
	do
		job->step = (uint32_t)dice_below(dice, tiles);
	while (common_factor(job->step, tiles) != 1);
}

static uint64_t planted_word(void *model, uint64_t offset)
{
	const struct planted_pattern *contents = model;
	const uint64_t plant = offset / 8 == contents->plant_index ? contents->plant_mask : 0;
	return pattern_word(contents->pattern, (uint32_t)(offset / 8)) ^ plant;
}

struct planted_pattern plot_pattern(const struct plot *plot, struct dice *dice, enum pattern_style style)
{
	struct planted_pattern planted = { .pattern = {
						   .key = dice_roll(dice), .block = plot->number, .style = style } };
	planted.plant_index = dice_below(dice, plot->block.size / 8);
	planted.plant_mask = UINT64_C(1) << dice_below(dice, 64);
	return planted;
}

static void report(struct round *round, const struct plot *plot, const struct findings *findings, const char *check)
{
	if (findings->wrong_words == 0)
		return;
	struct failure failure = findings_describe(round, &plot->block, findings, check);
	failure.block = known(plot->number);
	lane_report(round->lane, &failure);
}

static int check_sample(struct round *round, struct plot *plot)
{
	const struct host_check sample = {
		.block = &plot->block,
		.offset = dice_below(&round->dice, plot->block.size - SAMPLE_BYTES + 1),
		.length = round_cap(round, SAMPLE_BYTES),
		.expected = planted_word,
		.model = &plot->contents,
	};
	struct findings findings;
	const int r = findings_from_host(round, &sample, &findings);
	if (r == 0)
		report(round, plot, &findings, "sample");
	return r;
}

static int judge_pass(struct round *round, const struct plot *plot, uint32_t slot, struct planted_pattern *before,
		      bool wrote)
{
	struct mismatch plant = { .offset = before->plant_index * 8 };
	plant.actual = planted_word(before, plant.offset);
	struct findings findings;
	const int r = findings_from_receipt(round, &round->lane->receipts[slot], &plant, &findings);
	if (r < 0)
		return r;
	report(round, plot, &findings, "pattern");
	round->tally.operations++;
	round->tally.bytes_moved += plot->block.size * (wrote ? 2 : 1);
	round->tally.bytes_verified += plot->block.size;
	return 0;
}

static int run_passes(struct round *round, struct plot *plot, const struct pass *passes, uint32_t count)
{
	struct planted_pattern before[LANE_MOST_LAUNCHES];
	int r = 0;
	for (uint32_t i = 0; i < count && r == 0; i++) {
		before[i] = plot->contents;
		struct sweep_job job = { .before = before[i].pattern,
					 .checks = true,
					 .writes = passes[i].contents != NULL };
		if (passes[i].contents)
			job.after = plot->contents = *passes[i].contents;
		choose_order(&job, &round->dice, passes[i].direction, tiles_of(&plot->block));
		r = kernel_launch(round->lane, &pass_kernel, &plot->block, &job, tiles_of(&plot->block));
	}
	if (r < 0)
		return r;
	r = kernel_collect(round->lane);
	for (uint32_t i = 0; i < count && r == 0; i++)
		r = judge_pass(round, plot, i, &before[i], passes[i].contents != NULL);
	return r < 0 ? r : check_sample(round, plot);
}

int plot_sweep(struct round *round, struct plot *plot, const struct pass *passes, uint32_t count)
{
	activity_lock(round->lane->activity, &plot->lock);
	plot->last_round = round->number;
	const int r = run_passes(round, plot, passes, count);
	if (r == 0 && !plot->verified_once) {
		plot->verified_once = true;
		round->ground->field->covered_bytes += plot->block.size;
	}
	pthread_mutex_unlock(&plot->lock);
	return r;
}

static int write_first_pattern(struct round *round, const struct block *block, const void *contents)
{
	const struct sweep_job job = { .after = *(const struct planted_pattern *)contents, .writes = true, .step = 1 };
	return kernel_run(round->lane, &pass_kernel, block, &job, tiles_of(block));
}

int field_grow(struct round *round, uint64_t size)
{
	struct field *field = round->ground->field;
	struct plot *plot = heap_zeroed(1, sizeof *plot);
	*plot = (struct plot){
		.block = { .kind = round->kind, .size = size },
		.number = field->count,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.last_round = round->number,
	};
	/* Dice of its own, or the first round could write the very same pattern. */
	dice_stir_text(&round->dice, "first pattern");
	plot->contents = plot_pattern(plot, &round->dice, STYLE_RANDOM);

	round->lane->activity->bulk_bytes = size;
	const int r = round_obtain(round, &plot->block, write_first_pattern, &plot->contents);
	if (r < 0) {
		free(plot);
		return r;
	}
	field->plots = heap_resize(field->plots, field->count + 1, sizeof(struct plot *));
	field->plots[field->count++] = plot;
	field->bytes += size;
	return 0;
}

int field_shrink(struct round *round)
{
	struct field *field = round->ground->field;
	struct plot *plot = field->plots[--field->count];
	field->bytes -= plot->block.size;
	round->lane->activity->bulk_bytes = plot->block.size;
	block_free(round->lane, &plot->block);
	free(plot);
	if (field->count == 0) {
		free(field->plots);
		field->plots = NULL;
	}
	return round->lane->context->broken ? -EIO : 0;
}

uint32_t field_count_plots(const struct field *field, const struct memory_kind *kind)
{
	uint32_t count = 0;
	for (uint32_t i = 0; i < field->count; i++)
		count += field->plots[i]->block.kind == kind;
	return count;
}

struct plot *field_plot(const struct round *round)
{
	struct plot *const *plot = round->ground->field->plots;
	for (uint32_t passed = 0; (*plot)->block.kind != round->kind || passed++ < round->part;)
		plot++;
	return *plot;
}
