#include "workloads/transfer/batch.h"

enum {
	COMMANDS_PER_EVENT = 31,
	WIDEST_GAP = 257,
	END_GUARD = 256, /* what is kept free for the guard at the end */
};

static const struct {
	uint32_t commands;
	uint64_t longest;
	uint64_t widest_boundary;
} classes[] = {
	[SMALL_COMMANDS] = { MAX_OVERLAYS, 4 * KIB + 1, 256 },
	[MEDIUM_COMMANDS] = { 64, 512 * KIB + 1, 64 * KIB },
	[ONE_LARGE_COMMAND] = { 1, UINT64_MAX, 2 * MIB },
};

enum size_class batch_size_class(const struct round *round)
{
	static const enum size_class rotation[] = { SMALL_COMMANDS, MEDIUM_COMMANDS, SMALL_COMMANDS,
						    ONE_LARGE_COMMAND };
	const bool all_are_small = round_cap(round, UINT64_MAX) <= classes[SMALL_COMMANDS].longest;
	return all_are_small ? SMALL_COMMANDS : rotation[round->number % COUNT_OF(rotation)];
}

static pthread_mutex_t enqueue_lock = PTHREAD_MUTEX_INITIALIZER;

static bool is_serialized(const struct batch *batch, const struct round *round)
{
	return batch->image.overlay_count > classes[MEDIUM_COMMANDS].commands && round->number % 32 != 2;
}

void batch_begin_commands(const struct batch *batch, struct round *round)
{
	if (is_serialized(batch, round))
		activity_lock(round->queues->activity, &enqueue_lock);
}

void batch_end_commands(const struct batch *batch, struct round *round)
{
	if (is_serialized(batch, round))
		pthread_mutex_unlock(&enqueue_lock);
}

uint32_t batch_repeats(const struct round *round)
{
	return batch_size_class(round) == SMALL_COMMANDS ? 4 : 1;
}

bool batch_goes_without_event(const struct batch *batch, const struct round *round, uint32_t command)
{
	const uint32_t left = batch->image.overlay_count - 1 - command;
	return left >= COMMANDS_PER_EVENT && (left + round->number) % COMMANDS_PER_EVENT != 0;
}

/* A multiple of the grain. An edge such as 4097 goes to the multiple on either side. */
static uint64_t choose_length(struct rng *rng, enum size_class size_class, uint64_t longest, uint64_t grain)
{
	const uint64_t size = size_class == ONE_LARGE_COMMAND ? rng_large_size(rng, longest) : rng_size(rng, longest);
	const uint64_t rounded = rng_one_in(rng, 2) ? round_up(size, grain) : round_down(size, grain);
	return larger(grain, smaller(rounded, round_down(longest, grain)));
}

/* After a gap. One in three begins or ends at a boundary, or one grain to either side of it. */
static uint64_t choose_offset(struct rng *rng, enum size_class size_class, uint64_t after, uint64_t length,
			      uint64_t grain)
{
	static const uint64_t boundaries[] = { 64, 128, 4 * KIB, 64 * KIB, 2 * MIB };
	const uint64_t earliest = round_up(after + rng_size(rng, WIDEST_GAP), grain);
	const uint64_t boundary = larger(grain, boundaries[rng_below(rng, COUNT_OF(boundaries))]);
	/* Wide boundaries waste room, so small commands go to a page's only now and then. */
	const bool affordable =
		boundary <= classes[size_class].widest_boundary || (boundary == 4 * KIB && rng_one_in(rng, 4));
	if (!affordable || !rng_one_in(rng, 3))
		return earliest;
	const uint64_t lead = rng_one_in(rng, 2) ? length : 0;
	return round_up(earliest + lead + grain, boundary) - lead - grain + grain * rng_below(rng, 3);
}

void batch_lay_out(struct batch *batch, struct round *round, const struct batch_request *request)
{
	struct rng *rng = &round->rng;
	const enum size_class size_class = request->size_class;
	/* Small rounds leave most of the pool to the other threads. */
	const uint64_t room = size_class == ONE_LARGE_COMMAND ? request->room : request->room / 4;
	const uint64_t longest =
		round_cap(round, smaller(classes[size_class].longest, room - WIDEST_ALIGNMENT - END_GUARD));
	const uint32_t commands = classes[size_class].commands;

	/* The canary needs a byte of background, so a batch touches at most one end of its allocation. */
	const uint64_t end_to_touch = request->keep_off_ends ? UINT64_MAX : rng_below(rng, 4);
	const bool touches_first_byte = end_to_touch == 0;
	const bool touches_last_byte = end_to_touch == 1;

	uint32_t count = 0;
	uint64_t end = 0;
	batch->longest = 0;
	for (uint64_t turn = rng_next(rng) >> 8; count < commands; count++, turn++) {
		uint64_t grain = UINT64_C(1) << turn % 8;
		while (grain > smaller(request->widest_grain, longest))
			grain /= 2;
		const uint64_t length = choose_length(rng, size_class, longest, grain);
		uint64_t offset =
			count == 0 && touches_first_byte ? 0 : choose_offset(rng, size_class, end, length, grain);
		if (offset + length + END_GUARD > room) {
			if (count > 0)
				break;
			offset = WIDEST_ALIGNMENT;
		}
		batch->overlays[count] =
			(struct overlay){ .span = { .begin = offset, .period = grain }, .length = length };
		batch->longest = larger(batch->longest, length);
		end = offset + length;
	}

	batch->size = touches_last_byte ? end : end + END_GUARD - rng_below(rng, END_GUARD / 2);
	batch->image = oracle_background(rng, touches_last_byte ? 0 : batch->size - 1);
	batch->image.overlays = batch->overlays;
	batch->image.overlay_count = count;
}

static int check_background(const struct batch *batch, struct round *round, const struct block *block)
{
	struct image background = batch->image;
	background.overlay_count = 0;
	return oracle_check(round, block, &background);
}

int batch_create_block(const struct batch *batch, struct round *round, struct block *block)
{
	const int r = oracle_create(round, block, &batch->image);
	return r < 0 ? r : check_background(batch, round, block);
}

int batch_reuse_block(struct batch *batch, struct round *round, const struct block *block)
{
	batch->image.key = rng_next(&round->rng);
	const int r = oracle_write_background(round, block, &batch->image);
	return r < 0 ? r : check_background(batch, round, block);
}
