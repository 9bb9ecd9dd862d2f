#include "harness/repro/script.h"
#include "harness/workload.h"
#include "workloads/transfer/batch.h"

static int fill_batch(struct round *round, struct batch *batch, const struct block *block)
{
	int r = 0;
	batch_begin_commands(batch, round);
	for (uint32_t i = 0; i < batch->image.overlay_count && r == 0; i++) {
		round->queues->next.needs_no_event = batch_goes_without_event(batch, round, i);
		overlay_choose_pattern(&round->rng, &batch->overlays[i], &batch->image);
		r = overlay_fill(round, block, &batch->overlays[i]);
	}
	batch_end_commands(batch, round);
	return r < 0 ? r : oracle_check(round, block, &batch->image);
}

static void lay_out(struct round *round, struct batch *batch)
{
	/* `large` tests long fills safely on a driver that gets them wrong. */
	const bool avoids_long_fills = context_avoids(round->queues->context, "long-fill-hangs");
	const struct batch_request request = {
		.size_class = batch_size_class(round),
		.room = smaller(round_room(round), avoids_long_fills ? 2 * GIB : UINT64_MAX),
		.widest_grain = WIDEST_ALIGNMENT,
	};
	batch_lay_out(batch, round, &request);
	batch->image.command = "fill";
}

static void write_script(struct round *round, struct script *script)
{
	struct batch batch;
	lay_out(round, &batch);
	script->is_in_order = true;
	script_add_block(script, round->kind, batch.size);
	for (uint32_t i = 0; i < batch.image.overlay_count; i++) {
		const struct overlay *fill = &batch.overlays[i];
		script_add_step(script, (struct step){ STEP_FILL, .range = { fill->span.begin, fill->length },
						       .key = rng_next(&round->rng),
						       .pattern_size = (uint32_t)fill->span.period,
						       .needs_no_event = batch_goes_without_event(&batch, round, i) });
	}
}

static int fill_round(struct round *round)
{
	struct batch batch;
	lay_out(round, &batch);
	struct block block = { .kind = round->kind, .size = batch.size };
	round_reserve(round, block.size);
	int r = batch_create_block(&batch, round, &block);
	for (uint32_t turn = 0; turn < batch_repeats(round) && r == 0; turn++) {
		r = turn ? batch_reuse_block(&batch, round, &block) : 0;
		if (r == 0)
			r = fill_batch(round, &batch, &block);
	}
	block_free(round->queues, &block);
	return r;
}

const struct workload workload_fill = {
	.name = "fill",
	.summary = "Fill ranges of every size with patterns of 1 to 128 bytes, and check them and all around them",
	.needs = CAN_BE_SHARED,
	.kernels = { oracle_kernels },
	.write_script = write_script,
	.run = fill_round,
};
