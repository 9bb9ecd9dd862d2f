#include "workloads/batch.h"
#include "workloads/workload.h"

enum {
	SMALL_BATCHES = 4 /* to an allocation, which can cost as much as hundreds of small fills */
};

static int fill_batch(struct round *round, struct batch *batch, const struct block *block)
{
	int r = 0;
	batch_begin_commands(batch, round);
	for (uint32_t i = 0; i < batch->image.overlay_count && r == 0; i++) {
		batch_aim(batch, round, i);
		r = oracle_fill(round, block, &batch->image, &batch->overlays[i]);
	}
	batch_end_commands(batch, round);
	return r < 0 ? r : oracle_check(round, block, &batch->image);
}

static int fill_round(struct round *round)
{
	const struct batch_request request = {
		.size_class = batch_size_class(round),
		.room = round_room(round),
		.widest_grain = WIDEST_ALIGNMENT,
	};
	struct batch batch;
	batch_lay_out(&batch, round, &request);
	batch.image.command = "fill";

	struct block block = { .kind = round->kind, .size = batch.size };
	round_reserve(round, block.size);
	int r = batch_create_block(&batch, round, &block);
	for (uint32_t turn = 0; turn < (request.size_class == SMALL_COMMANDS ? SMALL_BATCHES : 1) && r == 0; turn++) {
		r = turn ? batch_reuse_block(&batch, round, &block) : 0;
		if (r == 0)
			r = fill_batch(round, &batch, &block);
	}
	block_free(round->lane, &block);
	return r;
}

const struct workload workload_fill = {
	.name = "fill",
	.summary = "Fill ranges of every size with patterns of 1 to 128 bytes, and check them and all around them",
	.needs = CAN_BE_SHARED,
	.kernels = { oracle_kernels },
	.run = fill_round,
};
