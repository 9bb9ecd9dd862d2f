#include "harness/queued_free.h"
#include "harness/verify/shadow_buffer.h"
#include "harness/workload.h"

/* After the buffers that are to be freed come the one that their contents end up in, and its copy on the host. */
enum {
	RESULT = MAX_RELEASED,
	HOST_COPY,
	SHADOW_COUNT,
};

static int create_buffers(struct round *round, struct shadow_buffer *buffers, uint32_t freed)
{
	struct rng *rng = &round->rng;
	const uint64_t largest = shadow_reserve(round, freed * 3, round->number % 8 == 7 ? MIB + 1 : 64 * KIB + 1);
	/* One size for all in every other round, so that other threads soon get the same addresses. */
	const uint64_t common = round->number % 2 ? 0 : smaller(largest, 16 * KIB);
	uint64_t total = 0;
	int r = 0;
	for (uint32_t i = 0; i < freed && r == 0; i++) {
		r = shadow_create(round, &buffers[i], round->kind, common ? common : rng_size(rng, largest));
		total += buffers[i].block.size;
	}
	if (r == 0)
		r = shadow_create(round, &buffers[RESULT], round->kind, total);
	return r < 0 ? r : shadow_create(round, &buffers[HOST_COPY], &host_memory, total);
}

/* Slow work that reads every block to be freed, so a free that does not wait for it spoils the result. */
static int enqueue_work(struct round *round, struct shadow_buffer *buffers, uint32_t freed)
{
	struct shadow_buffer *result = &buffers[RESULT];
	struct range range = { 0, 0 };
	int r = shadow_transform_whole(round, &buffers[0], SLOW_KERNEL_DELAY);
	for (uint32_t i = 0; i < freed && r == 0; i++) {
		range = (struct range){ range.offset + range.length, buffers[i].block.size };
		r = shadow_transform(round, result, &buffers[i],
				     (struct transform){ .offset = range.offset, .length = range.length });
	}
	if (r < 0)
		return r;
	struct shadow_buffer *host_copy = &buffers[HOST_COPY];
	host_store(&host_copy->block.pointer[host_copy->block.size - 1],
		   (uint8_t)~result->shadow[result->block.size - 1]);
	return shadow_copy(round, host_copy, shadow_whole(host_copy), result, 0, false);
}

static int free_round(struct round *round)
{
	struct shadow_buffer buffers[SHADOW_COUNT] = { 0 };
	struct queued_free release = { .count = 1 + (uint32_t)rng_below(&round->rng, MAX_RELEASED) };
	int r = create_buffers(round, buffers, release.count);
	if (r == 0)
		r = enqueue_work(round, buffers, release.count);
	if (r == 0) {
		const struct shadow_buffer *host_copy = &buffers[HOST_COPY];
		release.last_write = host_copy->block.pointer + host_copy->block.size - 1;
		release.value_before = (uint8_t)~host_copy->shadow[host_copy->block.size - 1];
		for (uint32_t i = 0; i < release.count; i++)
			release.blocks[i] = &buffers[i].block;
		r = queued_free_enqueue(round, &release);
	}
	if (r == 0)
		r = queued_free_finish(round, &release);
	return shadow_finish_all(round, buffers, SHADOW_COUNT, r);
}

const struct workload workload_free = {
	.name = "free",
	.summary = "Free several blocks from the queue, behind pending work, with and without a callback",
	.needs = CAN_BE_SHARED | CAN_FREE_IN_QUEUE,
	.min_pool = SHADOW_MIN_POOL,
	.kernels = { shadow_kernels },
	.run = free_round,
};
