#include "workloads/devices/sums.h"

#include <errno.h>

#include "base/text.h"
#include "kernels/peer.h"
#include "workloads/devices/trial_kernels.h"

enum {
	MAX_COUNTERS = 1024,
	MAX_TILES = 32,
	MIN_TILES_TO_MEET = 256,
};

static int add_on_device(struct round *round, const struct shadow_buffer *buffer, const struct kernel_source *kernel,
			 struct sum_job job, uint32_t tiles)
{
	/* With few work-groups, devices that share their cores can all be at work at once. */
	const uint64_t groups = rng_one_in(&round->rng, 2) ? 1 : rng_size(&round->rng, tiles);
	return kernel_launch_groups(round->queues, kernel, &buffer->block, &job, tiles, (uint32_t)groups);
}

static void add_on_shadow(struct round *round, const struct shadow_buffer *buffer, struct sum_job job, uint32_t tiles)
{
	uint32_t *counters = (uint32_t *)buffer->shadow + SUM_FIRST_COUNTER;
	for (uint32_t add = 0; add < tiles * SUM_TILE_ADDS; add++)
		counters[add % job.counters] += sum_operand(job, add);
	round->tally.operations += (uint64_t)tiles * SUM_TILE_ADDS;
}

/* Nothing fixes the order of devices that run at once, so the shadow takes these words as they are. */
static int count_overlap(const struct group_round *shared, const struct shadow_buffer *buffer)
{
	struct round *round = shared->round;
	const uint32_t *words = (uint32_t *)buffer->shadow;
	const int r = block_read(round->queues, (struct place){ &buffer->block, 0 }, SUM_FIRST_COUNTER * sizeof *words,
				 buffer->shadow);
	const bool have_met = words[SUM_ADDER_CHANGES] > shared->group->count;
	round->tally.overlaps += have_met;
	round->tally.inconclusive += !have_met;
	return r;
}

int sum_trial(const struct group_round *shared)
{
	struct round *round = shared->round;
	const uint32_t members = shared->group->count;
	const bool at_once = shared->capabilities & CAN_HOST_RACE;
	const uint32_t counters = (uint32_t)rng_size(&round->rng, MAX_COUNTERS);
	/* Kernels meet only if the first is still running when the second starts. */
	const uint32_t tiles = (at_once ? MIN_TILES_TO_MEET : 0) + (uint32_t)rng_size(&round->rng, MAX_TILES);
	struct shadow_buffer buffer;
	const uint64_t size = (SUM_FIRST_COUNTER + counters) * sizeof(uint32_t);
	shadow_reserve(round, 1, size);
	int r = shadow_create(round, &buffer, round->kind, size);
	uint32_t *words = (uint32_t *)buffer.shadow;
	words[SUM_LAST_ADDER] = words[SUM_ADDER_CHANGES] = 0;
	if (r == 0)
		r = block_write(round->queues, &buffer.block, words);

	uint32_t order[MAX_GROUP_MEMBERS];
	char titles[SENTENCE_SIZE];
	struct sum_job jobs[MAX_GROUP_MEMBERS];
	group_round_shuffle(shared, order, titles);
	for (uint32_t i = 0; i < members; i++) {
		jobs[i] = (struct sum_job){ rng_next(&round->rng), counters, 1 + i };
		add_on_shadow(round, &buffer, jobs[i], tiles);
	}
	words[SUM_LAST_ADDER] = words[SUM_ADDER_CHANGES] = members;
	for (uint32_t i = 0; i < members && r == 0; i++)
		r = group_round_turn_to(shared, order[i], !at_once) < 0
			    ? -EIO
			    : add_on_device(round, &buffer, at_once ? &sum_at_once_kernel : &sum_in_turn_kernel,
					    jobs[i], tiles);
	/* The last queue must be under way too before the host waits for the first. */
	if (r == 0 && at_once)
		r = queues_flush(round->queues, queues_last(round->queues)) < 0 || group_round_wait(shared) < 0
			    ? -EIO
			    : count_overlap(shared, &buffer);

	char occasion[SENTENCE_SIZE];
	TEXT_FORMAT(occasion, "after atomic adds by %s %s", titles, at_once ? "at once" : "in turn");
	return group_round_finish(shared, &buffer, 1, (struct check_label){ "sum", occasion }, r);
}
