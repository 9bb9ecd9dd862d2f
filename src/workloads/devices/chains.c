#include "workloads/devices/chains.h"

#include <assert.h>
#include <errno.h>

#include "base/text.h"
#include "kernels/peer.h"
#include "workloads/devices/trial_kernels.h"

enum {
	MAX_BLOCKS = 7,
	MAX_CHAINS = 512,
};

struct chain_test {
	struct round *round;
	struct chain_walk walk;
	uint32_t blocks;
	bool is_reversed;
	struct shadow_buffer buffers[1 + MAX_BLOCKS]; /* the heads come first */
};

struct node_place {
	struct chain_node *real;
	struct chain_node *shadow;
};

/* A chain goes through the blocks in turn, again and again. */
static struct node_place find_node(const struct chain_test *test, uint32_t chain, uint32_t place)
{
	assert(test->blocks > 0);
	const uint32_t node = test->is_reversed ? test->walk.length - 1 - place : place;
	const struct shadow_buffer *buffer = &test->buffers[1 + (chain + node) % test->blocks];
	const uint32_t slot = node / test->blocks * test->walk.chains + chain;
	return (struct node_place){ (struct chain_node *)buffer->block.pointer + slot,
				    (struct chain_node *)buffer->shadow + slot };
}

static void link_shadows(const struct chain_test *test)
{
	for (uint32_t chain = 0; chain < test->walk.chains; chain++) {
		struct chain_node *before = (struct chain_node *)test->buffers->shadow + chain;
		for (uint32_t place = 0; place < test->walk.length; place++) {
			const struct node_place node = find_node(test, chain, place);
			before->next = node.real;
			before = node.shadow;
		}
		before->next = NULL;
	}
}

static int build(struct chain_test *test)
{
	struct round *round = test->round;
	test->blocks = (uint32_t)rng_size(&round->rng, MAX_BLOCKS);
	const uint64_t slots = shadow_reserve(round, 1 + test->blocks, 32 * KIB) / sizeof(struct chain_node);
	test->walk.chains = (uint32_t)rng_size(&round->rng, smaller(slots, MAX_CHAINS));
	const uint32_t laps = (uint32_t)rng_size(&round->rng, slots / test->walk.chains);
	test->walk.length = laps * test->blocks;
	int r = 0;
	for (uint32_t i = 0; i <= test->blocks && r == 0; i++)
		r = shadow_create(round, &test->buffers[i], round->kind,
				  sizeof(struct chain_node) * test->walk.chains * (i ? laps : 1));
	if (r == 0)
		link_shadows(test);
	for (uint32_t i = 0; i <= test->blocks && r == 0; i++)
		r = block_write(round->queues, &test->buffers[i].block, test->buffers[i].shadow);
	return r;
}

static void walk_shadows(struct chain_test *test)
{
	for (uint32_t chain = 0; chain < test->walk.chains; chain++)
		for (uint32_t place = 0; place < test->walk.length; place++) {
			struct chain_node *node = find_node(test, chain, place).shadow;
			node->value = chain_value(node->value, test->walk.key, place);
		}
	test->is_reversed = !test->is_reversed;
	link_shadows(test);
	const uint64_t nodes = (uint64_t)test->walk.chains * test->walk.length;
	test->round->tally.operations += nodes;
	test->round->tally.bytes_moved += 2 * nodes * sizeof(struct chain_node);
}

/* The driver learns of the blocks only from the list, and must bring them to this device. */
static int walk(struct chain_test *test)
{
	struct round *round = test->round;
	struct queues *queues = round->queues;
	test->walk.key = rng_next(&round->rng);
	walk_shadows(test);
	void *list[MAX_BLOCKS];
	for (uint32_t i = 0; i < test->blocks; i++)
		list[i] = test->buffers[1 + i].block.pointer;
	const struct block *heads = &test->buffers->block;
	cl_kernel kernel = NULL;
	if (kernel_object(queues, &chain_kernel, heads, &kernel) < 0 ||
	    blocks_declare(queues, round->kind, kernel, list, test->blocks, false) < 0)
		return -EIO;
	return kernel_launch(queues, &chain_kernel, heads, &test->walk,
			     kernel_tiles(test->walk.chains, queues->context->target->group_size));
}

int chain_trial(const struct group_round *shared)
{
	struct round *round = shared->round;
	struct device_group *group = shared->group;
	struct chain_test test = { .round = round };
	int r = build(&test);
	uint32_t order[MAX_GROUP_MEMBERS];
	char titles[SENTENCE_SIZE];
	group_round_shuffle(shared, order, titles);
	const uint64_t walks = group->count + rng_below(&round->rng, group->count + 1);
	for (uint64_t i = 0; i < walks && r == 0; i++)
		r = group_round_turn_to(shared, order[i % group->count], true) < 0 ? -EIO : walk(&test);

	/* A list of pointers cannot be emptied, so the kernel objects must go before the blocks do. */
	r = group_round_wait(shared) < 0 ? -EIO : r;
	for (uint32_t i = 0; i < group->count && r != -EIO; i++)
		r = kernel_forget(&group->members[i].queues, &chain_kernel) < 0 ? -EIO : r;
	char occasion[SENTENCE_SIZE];
	TEXT_FORMAT(occasion, "after %s had walked chains of pointers in turn", titles);
	return group_round_finish(shared, test.buffers, 1 + test.blocks, (struct check_label){ "chain", occasion }, r);
}
