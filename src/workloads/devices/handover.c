#include "workloads/devices/handover.h"

#include <errno.h>

#include "base/text.h"

enum {
	SHARED_BUFFERS = 2,
	HOST_BUFFER = SHARED_BUFFERS,
	BUFFER_COUNT,
	MAX_TURNS = 4,
	MAX_STEPS_IN_TURN = 2,
};

struct handover {
	struct round *round;
	struct shadow_buffer buffers[BUFFER_COUNT]; /* all of one size */
	struct shadow_buffer *chosen;               /* what the present step works on */
	struct shadow_buffer *other;
	char history[SENTENCE_SIZE / 2];
};

static struct range choose_range(const struct handover *test)
{
	return rng_range(&test->round->rng, shadow_whole(test->chosen));
}

/* It is slow, so that a command of the other device which does not wait gets ahead of it. */
static int run_kernel(struct handover *test)
{
	return shadow_transform(test->round, test->chosen, test->other,
				(struct transform){ .length = test->chosen->block.size, .delay = SLOW_KERNEL_DELAY });
}

static int fill(struct handover *test)
{
	struct range range = choose_range(test);
	const uint32_t pattern_size = rng_narrow_for_fill(&test->round->rng, &range);
	return shadow_fill(test->round, test->chosen, range, pattern_size);
}

static int copy_to(struct handover *test, struct shadow_buffer *to)
{
	const struct range range = choose_range(test);
	const uint64_t from_offset = rng_below(&test->round->rng, to->block.size - range.length + 1);
	return shadow_copy(test->round, to, range, test->chosen, from_offset, false);
}

static int copy(struct handover *test)
{
	return copy_to(test, test->other);
}

static int download(struct handover *test)
{
	return copy_to(test, &test->buffers[HOST_BUFFER]);
}

/* The host waits for the map alone, and not for the unmap. */
static int map(struct handover *test)
{
	struct queues *queues = test->round->queues;
	const struct range range = choose_range(test);
	const struct place place = { &test->chosen->block, range.offset };
	uint8_t *bytes = place.block->pointer + place.offset;
	if (block_map(queues, place, range.length, CL_MAP_READ | CL_MAP_WRITE, false) < 0 ||
	    queues_await(queues, queues_last(queues)) < 0)
		return -EIO;
	shadow_compare(test->round, test->chosen, range, bytes, (struct check_label){ "handover", test->history });
	shadow_write(test->round, test->chosen, range, bytes);
	return block_unmap(queues, place);
}

static int migrate(struct handover *test)
{
	struct rng *rng = &test->round->rng;
	const struct range range = rng_one_in(rng, 2) ? shadow_whole(test->chosen) : choose_range(test);
	const cl_mem_migration_flags flags = rng_one_in(rng, 4) ? CL_MIGRATE_MEM_OBJECT_HOST : 0;
	return block_migrate(test->round->queues, (struct place){ &test->chosen->block, range.offset }, range.length,
			     flags);
}

static const struct step {
	const char *name;
	int (*run)(struct handover *test);
	uint32_t needs;
	const char *quirk; /* with which it cannot wait for an event */
} steps[] = {
	{ "a kernel", run_kernel, 0, NULL },
	{ "a kernel", run_kernel, 0, NULL },
	{ "a fill", fill, 0, "blocked-fill-loses-pattern" },
	{ "a copy", copy, 0, NULL },
	{ "a copy to the host", download, 0, NULL },
	{ "a map", map, CAN_BE_MAPPED, NULL },
	/* A migration of USM is only a hint, and only towards the host. */
	{ "a migration", migrate, CAN_MIGRATE | CAN_TAKE_SVM_COMMANDS, "migration-ignores-wait-list" },
};

static const struct step *choose_step(const struct group_round *shared)
{
	for (;;) {
		const struct step *step = &steps[rng_below(&shared->round->rng, COUNT_OF(steps))];
		if ((step->needs & ~shared->capabilities) == 0)
			return step;
	}
}

static int take_step(const struct group_round *shared, struct handover *test, uint32_t member, const struct step *step)
{
	const uint64_t chosen = rng_below(&test->round->rng, SHARED_BUFFERS);
	test->chosen = &test->buffers[chosen];
	test->other = &test->buffers[1 - chosen];
	TEXT_APPEND(test->history, "%s %s on %s", *test->history ? "," : "after", step->name,
		    shared->group->members[member].title);
	struct queues *before = test->round->queues;
	if (step->quirk && context_avoids(before->context, step->quirk) &&
	    queues_await(before, queues_last(before)) < 0)
		return -EIO;
	return group_round_turn_to(shared, member, true) < 0 ? -EIO : step->run(test);
}

int handover_trial(const struct group_round *shared)
{
	struct round *round = shared->round;
	struct device_group *group = shared->group;
	struct handover test = { .round = round };
	const uint64_t size = rng_size(&round->rng, shadow_reserve(round, BUFFER_COUNT, 256 * KIB + 1));
	int r = 0;
	for (size_t i = 0; i < BUFFER_COUNT && r == 0; i++)
		r = shadow_create(round, &test.buffers[i], i == HOST_BUFFER ? &host_memory : round->kind, size);

	uint32_t order[MAX_GROUP_MEMBERS];
	char titles[SENTENCE_SIZE];
	group_round_shuffle(shared, order, titles);
	for (size_t i = 0; i < COUNT_OF(group->between); i++)
		group->between[i] = &group->members[order[i]];
	if (r == 0)
		r = take_step(shared, &test, order[0], &steps[0]);
	/* A device that gets the memory back may still hold an old copy of it. */
	const uint64_t turns = 2 + rng_below(&round->rng, MAX_TURNS - 1);
	for (uint64_t turn = 1; turn < turns; turn++)
		for (uint64_t left = 1 + rng_below(&round->rng, MAX_STEPS_IN_TURN); left > 0 && r == 0; left--)
			r = take_step(shared, &test, order[turn % 2], choose_step(shared));
	return group_round_finish(shared, test.buffers, BUFFER_COUNT, (struct check_label){ "handover", test.history },
				  r);
}
