#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "harness/verify/findings.h"
#include "harness/verify/operation.h"
#include "harness/workload.h"
#include "kernels/sram.h"

enum {
	GPU_PASSES = 64,
	CPU_PASSES = 4,
	STYLE_COUNT = STYLE_MODULO + 1,
};

/* The cached block takes these sizes in turn, since OpenCL does not tell the size of the shared cache. */
#define SMALLEST_CACHED (4 * MIB)
#define CACHED_DOUBLINGS 4

static const char header_text[] = {
#include "kernels/operation.h.inc"
#include "kernels/sram.h.inc"
	0
};

static const char body_text[] = {
#include "kernels/sram.cl.inc"
	0
};

static const struct program_source program = { header_text, body_text, .ptx = PTX_OPTIONAL };
static const struct kernel_source local_kernel = { .program = &program, "sram_local", sizeof(struct sram_job) };
static const struct kernel_source register_kernel = { .program = &program, "sram_registers", sizeof(struct sram_job) };
static const struct kernel_source cache_kernel = { .program = &program, "sram_cache", sizeof(struct sram_job) };
static const struct kernel_source *const kernels[] = { &local_kernel, &register_kernel, &cache_kernel, NULL };

struct storage {
	const char *name;
	const char *check;
	const struct kernel_source *kernel;
	uint32_t words; /* of each tile */
};

static struct mismatch canary_of(const struct storage *storage, const struct sram_job *job)
{
	const struct pattern last = pattern_of_pass(job->written, job->canary_tile, job->passes - 1);
	const uint64_t word = storage->kernel == &register_kernel ? 0 : pattern_word(last, job->canary_word);
	return (struct mismatch){ .offset = ((uint64_t)job->canary_tile * job->words + job->canary_word) * 8,
				  .actual = word ^ job->canary_mask };
}

static int judge(struct round *round, const struct storage *storage, const struct sram_job *job)
{
	struct receipt *receipt = &round->queues->receipts[0];
	const struct mismatch canary = canary_of(storage, job);
	struct unit_set units = { .count = 0 };
	for (struct mismatch *entry = receipt->entries;
	     entry < receipt->entries + smaller(receipt->mismatches, RECEIPT_ENTRIES); entry++) {
		const uint64_t unit = (entry->offset >> SRAM_UNIT_SHIFT) - 1;
		entry->offset %= UINT64_C(1) << SRAM_UNIT_SHIFT;
		if (entry->offset != canary.offset || entry->actual != canary.actual)
			unit_set_add(&units, unit);
	}
	struct findings findings;
	const int r = findings_from_receipt(round, receipt, &canary, &findings);
	if (r < 0 || findings.wrong_words == 0)
		return r;

	struct failure failure = round_finding(round, storage->check);
	failure.expected = known(findings.first.expected);
	failure.actual = known(findings.first.actual);
	TEXT_FORMAT(failure.message, "%s: %" PRIu64 " wrong word%s%s; one has the bits 0x%016" PRIx64 " flipped",
		    storage->name, findings.wrong_words, text_plural(findings.wrong_words), unit_set_names(&units).text,
		    findings.first.expected ^ findings.first.actual);
	queues_report(round->queues, &failure);
	return -EBADMSG;
}

static struct sram_job choose_job(struct round *round, const struct storage *storage, uint32_t style, uint32_t tiles)
{
	const bool is_cpu = device_is_cpu(&round->queues->context->target->device);
	struct sram_job job = { .words = storage->words, .passes = is_cpu ? CPU_PASSES : GPU_PASSES };
	job.written = (struct pattern){ .key = rng_next(&round->rng), .style = style };
	if (style == STYLE_SOLID && round->number % 2 == 0)
		job.written.key = 0;
	job.expected = job.written;
	job.canary_mask = UINT64_C(1) << rng_below(&round->rng, 64);
	job.canary_tile = (uint32_t)rng_below(&round->rng, tiles);
	job.canary_word = (uint32_t)rng_below(&round->rng, job.words);
	return job;
}

static int test_storage(struct round *round, const struct storage *storage, const struct block *block, uint32_t style)
{
	struct queues *queues = round->queues;
	const uint32_t tiles = tiles_to_fill_device(queues->context->target);
	struct coverage coverage = { .launches = 0 };
	int r = -EAGAIN;
	while (r == -EAGAIN) {
		const struct sram_job job = choose_job(round, storage, style, tiles);
		if (kernel_launch(queues, storage->kernel, block, &job, tiles) < 0 ||
		    tile_results_read(queues, tiles) < 0 || queues_poll(queues) < 0)
			return -EIO;
		r = kernel_collect(queues);
		if (r == 0)
			r = judge(round, storage, &job);
		if (r < 0)
			return r;
		/* Bytes count only for the kind's memory, so that a run's totals stay those of the memory under test.
		 */
		const uint64_t bytes = storage->kernel == &cache_kernel ? block->size * job.passes : 0;
		round->tally.operations++;
		round->tally.bytes_moved += 2 * bytes;
		round->tally.bytes_verified += bytes;
		r = coverage_add(round, &coverage, storage->name, tiles);
	}
	return r;
}

static int test_each_style(struct round *round, const struct storage *storage, const struct block *block)
{
	int r = 0;
	for (uint32_t style = 0; style < STYLE_COUNT && r == 0; style++)
		r = test_storage(round, storage, block, style);
	return r;
}

/* Makes a driver that allocates late do so now. */
static int touch_block(struct round *round, const struct block *block, const void *unused)
{
	return kernel_run(round->queues, &cache_kernel, block, &(struct sram_job){ .words = 0 }, 1);
}

static int test_cache(struct round *round)
{
	const uint64_t tiles = tiles_to_fill_device(round->queues->context->target);
	const uint64_t bytes = smaller(SMALLEST_CACHED << round->number % CACHED_DOUBLINGS, round_room(round));
	const uint64_t words = larger(1, smaller(round_cap(round, bytes) / tiles / 8, SRAM_WORDS));
	const struct storage cache = { "the shared cache", "cache", &cache_kernel, (uint32_t)words };
	struct block block = { .kind = round->kind, .size = 8 * words * tiles };
	round_reserve(round, block.size);
	int r = round_obtain(round, &block, touch_block, NULL);
	if (r == 0)
		r = test_each_style(round, &cache, &block);
	block_free(round->queues, &block);
	return r;
}

static int sram_round(struct round *round)
{
	const struct block unused = { .kind = &plain_buffer, .buffer = round->queues->staging_buffer };
	const struct storage local = { "local memory", "local", &local_kernel, SRAM_WORDS };
	const struct storage registers = { "registers", "registers", &register_kernel,
					   round->queues->context->target->group_size };
	int r = test_each_style(round, &local, &unused);
	if (r == 0)
		r = test_each_style(round, &registers, &unused);
	return r < 0 ? r : test_cache(round);
}

const struct workload workload_sram = {
	.name = "sram",
	.summary = "Run the sweep's patterns through every compute unit's local memory and registers, and the L2 cache",
	.needs = CAN_RUN_KERNELS,
	.min_pool = 8 * MAX_RESULT_TILES,
	.alone_usec = 200 * MSEC,
	.kernels = { kernels },
	.is_unsteady = true,
	.run = sram_round,
};
