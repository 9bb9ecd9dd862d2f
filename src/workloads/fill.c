#include "workloads/batch.h"
#include "workloads/workload.h"

static int enqueue_fill(struct lane *lane, const struct block *block, const struct overlay *fill)
{
	uint64_t pattern[WIDEST_ALIGNMENT / 8];
	for (size_t i = 0; i < COUNT_OF(pattern); i++)
		pattern[i] = span_word(fill->span, 8 * i);
	const int r = LANE_ENQUEUE(lane, CL_COMMAND_SVM_MEMFILL, clEnqueueSVMMemFill, block->pointer + fill->span.begin,
				   pattern, fill->span.period, fill->length);

	/* The storage is ours again, and a driver that reads it late must find something else. */
	for (volatile uint64_t *word = pattern; word < pattern + COUNT_OF(pattern); word++)
		*word = ~*word;
	return r;
}

static int fill_round(struct round *round)
{
	const struct batch_request request = {
		.size_class = batch_size_class(round->number),
		.shares = 1,
		.room = round_room(round),
		.widest_grain = WIDEST_ALIGNMENT,
	};
	struct batch batch;
	batch_lay_out(&batch, round, &request);
	batch.image.command = "fill";

	struct block block = { .kind = round->kind, .size = batch.size };
	round_reserve(round, block.size);
	int r = batch_create_block(&batch, round, &block);
	for (uint32_t i = 0; i < batch.image.overlay_count && r == 0; i++) {
		struct overlay *fill = &batch.overlays[i];
		do
			fill->span.key = dice_roll(&round->dice);
		while (!overlay_edges_show(fill, &batch.image));
		r = enqueue_fill(round->lane, &block, fill);
		round->tally.operations++;
		round->tally.bytes_moved += fill->length;
	}
	if (r == 0)
		r = oracle_check(round, &block, &batch.image);
	block_free(round->lane, &block);
	return r;
}

const struct workload workload_fill = {
	.name = "fill",
	.summary = "Fill ranges of every size with patterns of 1 to 128 bytes, and check them and all around them",
	.needs = CAN_BE_POINTED_AT,
	.kernels = oracle_kernels,
	.run = fill_round,
};
