#include "kernels/chase.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/heap.h"
#include "base/text.h"
#include "harness/verify/findings.h"
#include "harness/workload.h"
#include "opencl/view.h"

enum {
	MAX_NODES = 16 * 1024,
	MAX_SEPARATE_NODES = 1024,
	MAX_BLOCKS = 16,
	MAX_BLOCKS_NOW_AND_THEN = 257,
	BUILDS = 2,
	NODE_ALIGNMENT = sizeof(uint64_t),
};

static const char header_text[] = {
#include "kernels/chase.h.inc"
	0
};

static const char body_text[] = {
#include "kernels/chase.cl.inc"
	0
};

static const struct program_source program = { .header = header_text, .body = body_text };
static const struct kernel_source chase_kernel = { .program = &program, "chase", sizeof(struct forest) };
static const struct kernel_source *const kernels[] = { &chase_kernel, NULL };

struct chase_test {
	struct round *round;
	struct forest forest;
	struct block directory;
	struct block *blocks;
	/* The host's copy of the directory is also the list for the driver. It ends at a page that cannot be read. */
	struct block list_pages;
	struct directory_entry *list;
};

static uint32_t count_nodes(struct forest forest)
{
	return forest.roots * forest.nodes_per_root;
}

static int obtain_block(struct chase_test *test, uint32_t index)
{
	const struct forest forest = test->forest;
	const uint32_t slots = (count_nodes(forest) - index + forest.blocks - 1) / forest.blocks;
	struct block *block = &test->blocks[index];
	*block = (struct block){ .kind = test->round->kind,
				 .size = slots * sizeof(struct node),
				 .alignment = NODE_ALIGNMENT };
	const int r = round_obtain(test->round, block, NULL, NULL);
	test->list[index].nodes = (struct node *)block->pointer;
	return r;
}

static int work_on_device(struct chase_test *test, struct forest job, struct receipt *receipt)
{
	struct round *round = test->round;
	struct queues *queues = round->queues;
	cl_kernel kernel = NULL;
	if (kernel_object(queues, &chase_kernel, &test->directory, &kernel) < 0 ||
	    blocks_declare(queues, round->kind, kernel, (void *const *)test->list, job.blocks, round->number % 4 >= 2) <
		    0)
		return -EIO;
	const int r = kernel_run(queues, &chase_kernel, &test->directory, &job,
				 kernel_tiles(job.roots, queues->context->target->group_size));
	*receipt = queues->receipts[0];
	return r;
}

static int work_on_host(struct chase_test *test, struct forest job, struct receipt *receipt)
{
	struct queues *queues = test->round->queues;
	struct view *views = heap_zeroed(job.blocks, sizeof *views);
	struct directory_entry *host_copies = heap_zeroed(job.blocks, sizeof *host_copies);
	const cl_map_flags use = job.changes ? CL_MAP_READ | CL_MAP_WRITE : CL_MAP_READ;
	int r = 0;
	for (uint32_t i = 0; i < job.blocks && r == 0; i++) {
		views[i] = (struct view){ &test->blocks[i], 0, test->blocks[i].size,
					  job.walks ? use : CL_MAP_WRITE_INVALIDATE_REGION, NULL };
		r = view_open(queues, &views[i]);
		host_copies[i].nodes = (struct node *)views[i].bytes;
	}
	for (uint32_t root = 0; root < job.roots && r == 0; root++)
		chase_root(test->list, view_access_path(views) == ACCESS_BY_COPY ? host_copies : NULL, job, root,
			   receipt);
	for (uint32_t i = 0; i < job.blocks && r == 0; i++)
		r = view_close(queues, &views[i]);
	free(host_copies);
	free(views);
	return r;
}

static void report(const struct chase_test *test, const struct findings *findings, bool on_device)
{
	const struct forest forest = test->forest;
	const struct mismatch *first = &findings->first;
	const uint32_t node = (uint32_t)(first->offset / 8 / 3);
	const uint32_t word = first->offset / 8 % 3;
	const uint32_t slot = chase_slot(forest, node);
	struct failure failure = round_finding(test->round, word ? "link" : "value");
	failure.expected = known(first->expected);
	failure.actual = known(first->actual);
	if (node < count_nodes(forest)) {
		failure.address = known((uintptr_t)test->list[slot % forest.blocks].nodes);
		failure.offset = known(slot / forest.blocks * sizeof(struct node) + word * sizeof(uint64_t));
	}
	TEXT_FORMAT(failure.message,
		    "the %s found %" PRIu64
		    " wrong word%s in %s of %u nodes in %u blocks that the %s wrote; a %s is 0x%" PRIx64
		    ", not 0x%" PRIx64,
		    on_device ? "device" : "host", findings->wrong_words, text_plural(findings->wrong_words),
		    forest.is_tree ? "trees" : "lists", count_nodes(forest), forest.blocks,
		    on_device ? "host" : "device", word ? "link" : "value", first->actual, first->expected);
	queues_report(test->round->queues, &failure);
}

static int take_turn(struct chase_test *test, bool on_device, bool walks, bool changes)
{
	struct round *round = test->round;
	struct forest *forest = &test->forest;
	forest->walks = walks;
	forest->changes = changes;
	forest->before = forest->after;
	forest->after = (struct generation){ .key = rng_next(&round->rng), .is_mirrored = !forest->before.is_mirrored };
	forest->after.canary_node = (uint32_t)rng_below(&round->rng, count_nodes(*forest));
	const struct mismatch canary = { .offset = (uint64_t)forest->before.canary_node * 3 * 8,
					 .actual = chase_value(forest->before, forest->before.canary_node) };
	forest->before.canary_node = NO_NODE;

	struct receipt receipt = { 0 };
	struct findings findings = { 0 };
	int r = on_device ? work_on_device(test, *forest, &receipt) : work_on_host(test, *forest, &receipt);
	if (r == 0 && walks)
		r = findings_from_receipt(round, &receipt, &canary, &findings);
	if (r == 0 && findings.wrong_words) {
		report(test, &findings, on_device);
		return -EBADMSG;
	}
	const uint64_t bytes = count_nodes(*forest) * sizeof(struct node);
	round->tally.operations += walks ? count_nodes(*forest) : 0;
	round->tally.bytes_moved += changes ? 2 * bytes : bytes;
	round->tally.bytes_verified += walks ? bytes : 0;
	return r;
}

static int migrate_now_and_then(struct chase_test *test)
{
	struct round *round = test->round;
	const struct block *block = &test->blocks[rng_below(&round->rng, test->forest.blocks)];
	/* A migration may change the type of USM, and with it what a kernel must declare (docs/drivers.md). */
	if (!block_can(block, CAN_MIGRATE) || memory_kind_is(block->kind, FAMILY_USM) || !rng_one_in(&round->rng, 4))
		return 0;
	const cl_mem_migration_flags flags = rng_one_in(&round->rng, 2) ? CL_MIGRATE_MEM_OBJECT_HOST : 0;
	return block_migrate(round->queues, (struct place){ block, 0 }, block->size, flags) < 0
		       ? -EIO
		       : queues_wait(round->queues);
}

/* One side builds, the other walks and mirrors every node, and the first walks again. */
static int build_and_walk(struct chase_test *test, bool device_builds)
{
	struct rng *rng = &test->round->rng;
	test->forest.is_tree = rng_one_in(rng, 2);
	test->forest.first = (uint32_t)rng_below(rng, count_nodes(test->forest));
	test->forest.step = rng_coprime(rng, count_nodes(test->forest));
	int r = take_turn(test, device_builds, false, false);
	if (r == 0)
		r = migrate_now_and_then(test);
	if (r == 0)
		r = take_turn(test, !device_builds, true, true);
	return r < 0 ? r : take_turn(test, device_builds, true, false);
}

static int replace_some_blocks(struct chase_test *test)
{
	struct rng *rng = &test->round->rng;
	int r = 0;
	for (uint64_t left = rng_size(rng, smaller(test->forest.blocks, 8)); left > 0 && r == 0; left--) {
		const uint32_t index = (uint32_t)rng_below(rng, test->forest.blocks);
		block_free(test->round->queues, &test->blocks[index]);
		r = obtain_block(test, index);
	}
	return r < 0 ? r : block_write(test->round->queues, &test->directory, test->list);
}

static struct forest choose_forest(struct round *round)
{
	struct rng *rng = &round->rng;
	const bool nodes_apart = memory_kind_is(round->kind, FAMILY_MALLOC) && !rng_one_in(rng, 4);
	const uint64_t most_nodes =
		smaller(nodes_apart ? MAX_SEPARATE_NODES : MAX_NODES,
			round_room(round) / 4 / (sizeof(struct node) + sizeof(struct directory_entry)));
	struct forest forest = { .nodes_per_root = 1 + (uint32_t)rng_size(rng, smaller(most_nodes - 1, 1024)) };
	forest.roots = (uint32_t)rng_size(rng, most_nodes / forest.nodes_per_root);
	const uint64_t most_blocks = round->number % 32 == 31 ? MAX_BLOCKS_NOW_AND_THEN : MAX_BLOCKS;
	forest.blocks =
		nodes_apart ? count_nodes(forest) : (uint32_t)rng_size(rng, smaller(count_nodes(forest), most_blocks));
	return forest;
}

static int chase_round(struct round *round)
{
	struct chase_test test = { .round = round, .forest = choose_forest(round) };
	const uint32_t blocks = test.forest.blocks;
	test.directory = (struct block){ .kind = round->kind, .size = blocks * sizeof(struct directory_entry) };
	test.blocks = heap_zeroed(blocks, sizeof *test.blocks);
	test.list = block_allocate_before_fence(round->queues, &test.list_pages, test.directory.size);
	round_reserve(round, count_nodes(test.forest) * sizeof(struct node) + test.directory.size);

	int r = test.list ? 0 : -ENOMEM;
	for (uint32_t i = 0; i < blocks && r == 0; i++)
		r = obtain_block(&test, i);
	if (r == 0)
		r = round_obtain(round, &test.directory, first_write_from_host, test.list);
	for (uint32_t build = 0; build < BUILDS && r == 0; build++) {
		r = build ? replace_some_blocks(&test) : 0;
		if (r == 0)
			r = build_and_walk(&test, (round->number + build) % 2);
	}

	/* The list of pointers cannot be emptied, so the kernel object must go before the blocks do. */
	r = kernel_forget(round->queues, &chase_kernel) < 0 ? -EIO : r;
	for (uint32_t i = 0; i < blocks; i++)
		block_free(round->queues, &test.blocks[i]);
	block_free(round->queues, &test.directory);
	block_free(round->queues, &test.list_pages);
	free(test.blocks);
	return r;
}

const struct workload workload_chase = {
	.name = "chase",
	.summary = "Build lists and trees of real pointers across blocks on one side, and walk and change them on the "
		   "other",
	.needs = CAN_BE_SHARED | CAN_HOLD_POINTERS,
	.kernels = { kernels },
	.run = chase_round,
};
