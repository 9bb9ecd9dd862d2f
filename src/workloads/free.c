#include <errno.h>

#include "workloads/mirror.h"
#include "workloads/release.h"
#include "workloads/workload.h"

/* After the doomed mirrors come the one that their contents end up in, and its copy on the host. */
enum {
	WITNESS = MOST_RELEASED,
	LANDING,
	MIRROR_COUNT,
};

static int create_mirrors(struct round *round, struct mirror *mirrors, uint32_t doomed)
{
	struct dice *dice = &round->dice;
	const uint64_t largest = mirror_reserve(round, doomed * 3, round->number % 8 == 7 ? MIB + 1 : 64 * KIB + 1);
	/* One size for all in every other round, so that other threads soon get the same addresses. */
	const uint64_t common = round->number % 2 ? 0 : smaller(largest, 16 * KIB);
	uint64_t total = 0;
	int r = 0;
	for (uint32_t i = 0; i < doomed && r == 0; i++) {
		r = mirror_create(round, &mirrors[i], round->kind, common ? common : dice_size(dice, largest));
		total += mirrors[i].block.size;
	}
	if (r == 0)
		r = mirror_create(round, &mirrors[WITNESS], round->kind, total);
	return r < 0 ? r : mirror_create(round, &mirrors[LANDING], &host_memory, total);
}

/* Slow work that reads every doomed block, so a free that does not wait for it spoils the witness. */
static int enqueue_work(struct round *round, struct mirror *mirrors, uint32_t doomed)
{
	struct mirror *witness = &mirrors[WITNESS];
	struct range range = { 0, 0 };
	int r = mirror_stir_whole(round, &mirrors[0], SLOW_KERNEL_DELAY);
	for (uint32_t i = 0; i < doomed && r == 0; i++) {
		range = (struct range){ range.offset + range.length, mirrors[i].block.size };
		r = mirror_stir(round, witness, &mirrors[i],
				(struct stir){ .offset = range.offset, .length = range.length });
	}
	if (r < 0)
		return r;
	struct mirror *landing = &mirrors[LANDING];
	landing->block.pointer[landing->block.size - 1] = (uint8_t)~witness->shadow[witness->block.size - 1];
	return mirror_copy(round, landing, mirror_whole(landing), witness, 0, false);
}

static int free_round(struct round *round)
{
	struct mirror mirrors[MIRROR_COUNT] = { 0 };
	struct release release = { .count = 1 + (uint32_t)dice_below(&round->dice, MOST_RELEASED) };
	int r = create_mirrors(round, mirrors, release.count);
	if (r == 0)
		r = enqueue_work(round, mirrors, release.count);
	if (r == 0) {
		const struct mirror *landing = &mirrors[LANDING];
		release.proof = landing->block.pointer + landing->block.size - 1;
		release.proof_before = (uint8_t)~landing->shadow[landing->block.size - 1];
		for (uint32_t i = 0; i < release.count; i++)
			release.blocks[i] = &mirrors[i].block;
		r = release_enqueue(round, &release);
	}
	if (r == 0)
		r = release_finish(round, &release);
	return mirrors_finish(round, mirrors, MIRROR_COUNT, r);
}

const struct workload workload_free = {
	.name = "free",
	.summary = "Free several blocks from the queue, behind pending work, with and without a callback",
	.needs = CAN_BE_SHARED | CAN_FREE_IN_QUEUE,
	.least_pool = MIRROR_LEAST_POOL,
	.kernels = { mirror_kernels },
	.run = free_round,
};
