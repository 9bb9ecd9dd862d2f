/* Three races take turns: host and device on a few words, the device on millions, and the device at full rate. */
#include <errno.h>

#include "harness/workload.h"
#include "opencl/trace/trace.h"
#include "opencl/view.h"
#include "workloads/sync/host_atomics.h"
#include "workloads/sync/race_audit.h"

enum {
	MAX_HOT_WORDS = 1025,
	HOT_OPERATIONS = 32 * 1024,
	PINNED_OPERATIONS = 4 * 1024, /* each crosses the link */
	MAX_WIDE_WORDS = 4 * 1024 * 1024 + 1,
	WIDE_STEPS = 4,
	MIN_STORM_WORDS = 64 * 1024,
	STORM_WORDS_PER_WORK_ITEM = 32, /* of those that the device runs at once */
	STORM_STEPS_PER_WORK_ITEM = 16, /* of a group */
};

static const char header_text[] = {
#include "kernels/race.h.inc"
	0
};

static const char pinned_header_text[] = {
#include "kernels/pinned.h.inc"
#include "kernels/race.h.inc"
	0
};

static const char body_text[] = {
#include "kernels/atomics.cl.inc"
	0
};

static const struct program_source program = { .header = header_text, .body = body_text };
static const struct program_source shared_program = { .header = header_text,
						      .body = body_text,
						      .dialect = DIALECT_HOST_ATOMICS };
static const struct program_source pinned_program = { pinned_header_text, body_text, .ptx = PTX_OPTIONAL,
						      .dialect = DIALECT_RICHEST };
static const struct kernel_source prepare_kernel = { .program = &program, "race_prepare", sizeof(struct race) };
static const struct kernel_source run_kernel = { .program = &program, "race_run", sizeof(struct race) };
static const struct kernel_source audit_kernel = { .program = &program, "race_audit_all", sizeof(struct race) };
static const struct kernel_source storm_kernel = { .program = &program, "storm_run", sizeof(struct race) };
static const struct kernel_source storm_audit_kernel = { .program = &program, "storm_audit", sizeof(struct race) };
static const struct kernel_source shared_run_kernel = { .program = &shared_program, "race_run", sizeof(struct race) };
static const struct kernel_source *const kernels[] = {
	&prepare_kernel, &run_kernel, &audit_kernel, &storm_kernel, &storm_audit_kernel, &shared_run_kernel, NULL
};
static const struct kernel_source pinned_run_kernel = { .program = &pinned_program, "race_run", sizeof(struct race) };
static const struct kernel_source *const pinned_kernels[] = { &pinned_run_kernel, NULL };

/* Every operation, signed and unsigned, in each width that the device has. */
static uint32_t count_variants(const struct round *round)
{
	return RACE_OPERATION_COUNT * (round->queues->context->target->language.int64_atomics ? 4 : 2);
}

static uint32_t bits_of(uint32_t variant)
{
	return variant < 2 * RACE_OPERATION_COUNT ? 32 : 64;
}

static struct race make_race(struct rng *rng, uint32_t variant, uint32_t words, uint32_t steps)
{
	struct race race = {
		.key = rng_next(rng),
		.operation = variant % RACE_OPERATION_COUNT,
		.is_signed = variant / RACE_OPERATION_COUNT % 2,
		.bits = bits_of(variant),
		.words = words,
		.steps = steps,
		.word_with_canary = UINT32_MAX,
	};
	/* At the top, operands cross the sign; lower down, they tie in their upper bits. */
	const uint32_t top = race.bits - (uint32_t)__builtin_ctz(steps);
	race.rank_shift = rng_one_in(rng, 2) ? top : 8 + (uint32_t)rng_below(rng, top - 8);
	return race;
}

static uint64_t size_of(struct race race)
{
	return race_returned_offset(race, race.words);
}

static int prepare_on_device(struct round *round, const struct block *block, const void *job)
{
	const struct race *race = job;
	return kernel_run(round->queues, &prepare_kernel, block, race,
			  kernel_tiles(race->words + 2 * RACE_GUARD_WORDS, RACE_TILE_ITEMS));
}

static int launch_race(struct round *round, const struct kernel_source *kernel, const struct block *block,
		       struct race race)
{
	return kernel_launch_within(round->queues, kernel, block, size_of(race), &race,
				    kernel_tiles(race.words * race.steps / 2, RACE_TILE_ITEMS));
}

/* A receipt is stamped with an atomic too, so the audit goes ahead after a bad one, to tell what else is wrong. */
static bool can_audit(int collected)
{
	return collected == 0 || collected == -EBADMSG;
}

static void count_race(struct round *round, struct race race)
{
	const uint64_t operations = (uint64_t)race.words * race.steps;
	const uint64_t width = race.bits / 8;
	round->tally.operations += operations;
	round->tally.bytes_moved += 2 * (race.words * width + operations * (width + sizeof(uint64_t)));
	round->tally.bytes_verified += (race.words + operations) * width;
	if (block_covers_device(&(struct block){ .kind = round->kind }, round->queues->context->target))
		round->pool_covered = larger(round->pool_covered, race.words * width + operations * sizeof(uint64_t));
}

static bool is_pinned(const struct round *round)
{
	return memory_kind_can(round->kind, CAN_HOST_WATCH);
}

static bool is_concurrent(const struct round *round)
{
	return is_pinned(round) || can_race_host(round->kind, round->queues->context->target);
}

/* One block in four is then migrated, so that races also start with the memory on the device. */
static int prepare_on_host(struct round *round, const struct block *block, const void *job)
{
	const struct race *race = job;
	struct view view = { block, 0, size_of(*race), CL_MAP_READ | CL_MAP_WRITE, NULL };
	int r = view_open(round->queues, &view);
	if (r < 0)
		return r;
	host_prepare_race(*race, view.bytes);
	if (!is_concurrent(round))
		host_take_first_turn(*race, view.bytes);
	r = view_close(round->queues, &view);
	if (r < 0 || !block_can(block, CAN_MIGRATE) || race->key % 4 != 0)
		return r;
	r = block_migrate(round->queues, (struct place){ block, 0 }, block->size, 0);
	return r < 0 ? r : queues_wait(round->queues);
}

/* The host has had its first turn. Now the device, and the host again, with the memory changing hands in between. */
static int relay(struct round *round, const struct block *block, struct race race)
{
	struct queues *queues = round->queues;
	if (launch_race(round, &run_kernel, block, race) < 0)
		return -EIO;
	const int collected = kernel_collect(queues);
	struct view view = { block, 0, size_of(race), CL_MAP_READ | CL_MAP_WRITE, NULL };
	if (!can_audit(collected) || view_open(queues, &view) < 0)
		return -EIO;
	host_take_last_turn(race, view.bytes);
	race_audit_on_host(round, block, race, view.bytes);
	count_race(round, race);
	return view_close(queues, &view) < 0 ? -EIO : collected;
}

static int race_against_host(struct round *round, const struct block *block, struct race race)
{
	struct queues *queues = round->queues;
	if (launch_race(round, is_pinned(round) ? &pinned_run_kernel : &shared_run_kernel, block, race) < 0 ||
	    queues_flush(queues, queues_last(queues)) < 0)
		return -EIO;
	const uint64_t overlaps = host_race(race, block->pointer);
	trace_host_race(block->pointer, block->size);
	const int collected = kernel_collect(queues);
	if (!can_audit(collected))
		return collected;
	race_audit_on_host(round, block, race, block->pointer);
	if (overlaps)
		count_race(round, race);
	else if (is_pinned(round)) /* It has no other races, so without this its round could never count as done. */
		round->tally.bytes_verified += size_of(race);
	round->tally.overlaps += overlaps;
	round->tally.inconclusive += overlaps == 0;
	return collected;
}

static struct race make_hot_race(struct round *round, uint32_t variant, uint32_t operations)
{
	struct rng *rng = &round->rng;
	const uint64_t size = rng_size(rng, smaller(MAX_HOT_WORDS, operations / 8));
	const uint32_t words = (uint32_t)larger(size, is_pinned(round) ? 2 : 1);
	/* Each `and` or `or` has a bit of its own. More of them would change nothing, and so could not be lost. */
	const uint32_t max_steps = variant % RACE_OPERATION_COUNT >= RACE_AND ? bits_of(variant) : UINT32_MAX;
	uint32_t steps = 8;
	while (2 * steps * words <= operations && steps < max_steps)
		steps *= 2;
	struct race race = make_race(rng, variant, words, steps);
	race.host_share = is_pinned(round) ? RACE_HOST_WORDS : RACE_HOST_STRIDES;
	return race;
}

/* Host and device on a few hot words, once for each variant of the operations. */
static int run_hot_races(struct round *round)
{
	const uint32_t operations =
		(uint32_t)smaller(is_pinned(round) ? PINNED_OPERATIONS : HOT_OPERATIONS, round_room(round) / 4 / 16);
	struct block block = { .kind = round->kind, .size = (uint64_t)operations * 16 };
	round_reserve(round, block.size);

	int r = 0;
	for (uint32_t variant = 0; variant < count_variants(round) && r == 0; variant++) {
		const struct race race = make_hot_race(round, variant, operations);
		r = variant == 0 ? round_obtain(round, &block, prepare_on_host, &race)
				 : prepare_on_host(round, &block, &race);
		if (r == 0)
			r = is_concurrent(round) ? race_against_host(round, &block, race) : relay(round, &block, race);
	}
	block_free(round->queues, &block);
	return r;
}

/* The device alone on up to millions of words, which it also audits. */
static int run_wide_race(struct round *round)
{
	struct rng *rng = &round->rng;
	const uint64_t bytes_per_word = (1 + WIDE_STEPS) * sizeof(uint64_t);
	const uint64_t max_words = smaller(MAX_WIDE_WORDS, (round_room(round) - 4 * KIB) / bytes_per_word);
	const uint64_t words = rng_one_in(rng, 4) ? rng_large_size(rng, max_words) : rng_size(rng, max_words);
	struct race race = make_race(rng, round->number / 4 % count_variants(round), (uint32_t)words, WIDE_STEPS);
	race.word_with_canary = (uint32_t)rng_below(rng, words);

	struct block block = { .kind = round->kind, .size = size_of(race) };
	round_reserve(round, block.size);
	int r = round_obtain(round, &block, prepare_on_device, &race);
	if (r == 0)
		r = launch_race(round, &run_kernel, &block, race);
	if (r == 0)
		r = kernel_run(round->queues, &audit_kernel, &block, &race, kernel_tiles(words, RACE_TILE_ITEMS));
	if (r == 0)
		r = race_audit_receipt(round, &block, race, &round->queues->receipts[1]);
	if (r == 0)
		count_race(round, race);
	block_free(round->queues, &block);
	return r;
}

/* The device alone at its full rate, with operations of which each leaves a trace in the final value. */
static int run_storm(struct round *round)
{
	const struct target *target = round->queues->context->target;
	const uint64_t wanted = larger(MIN_STORM_WORDS, (uint64_t)STORM_WORDS_PER_WORK_ITEM * target->compute_units *
								target->group_size);
	uint32_t words = 1;
	while (2 * (uint64_t)words <= smaller(wanted, round_room(round) / 4 / sizeof(uint64_t)))
		words *= 2;
	const uint64_t turn = round->number / 4;
	const uint32_t variant =
		(turn % (RACE_XOR + 1) + turn / (RACE_XOR + 1) * RACE_OPERATION_COUNT) % count_variants(round);
	struct race race = make_race(&round->rng, variant, words, STORM_STEPS_PER_WORK_ITEM * target->group_size);
	race.word_with_canary = (uint32_t)rng_below(&round->rng, words);

	struct block block = { .kind = round->kind, .size = race_returned_offset(race, 0) };
	const uint32_t tiles = kernel_tiles(words, RACE_TILE_ITEMS);
	round_reserve(round, block.size);
	int r = round_obtain(round, &block, prepare_on_device, &race);
	if (r == 0)
		r = kernel_launch(round->queues, &storm_kernel, &block, &race, tiles);
	if (r == 0)
		r = kernel_run(round->queues, &storm_audit_kernel, &block, &race, tiles);
	if (r == 0)
		r = race_audit_storm(round, &block, race, &round->queues->receipts[1]);
	const uint64_t operations = (uint64_t)words * race.steps;
	round->tally.operations += operations;
	round->tally.bytes_moved += 2 * (words + operations) * (race.bits / 8);
	round->tally.bytes_verified += (words + operations) * (race.bits / 8);
	block_free(round->queues, &block);
	return r;
}

static int atomics_round(struct round *round)
{
	if (round->number % 2 == 0 || is_pinned(round))
		return run_hot_races(round);
	return round->number % 4 == 1 ? run_wide_race(round) : run_storm(round);
}

static const char *omission(const struct target *target)
{
	return target->language.int64_atomics ? NULL : "64-bit atomics are skipped: the device lacks their extensions";
}

const struct workload workload_atomics = {
	.name = "atomics",
	.summary =
		"Race every atomic operation on one to millions of words, host against device where the driver allows",
	.needs = CAN_BE_SHARED | CAN_DO_ATOMICS,
	.kernels = { kernels },
	.pinned_kernels = pinned_kernels,
	.host_role = HOST_RACES_OR_RELAYS,
	.omission = omission,
	.run = atomics_round,
};
