#include "harness/passes.h"

#include <errno.h>

#include "harness/verify/arithmetic.h"
#include "harness/verify/diagnose.h"
#include "opencl/trace/trace.h"

enum {
	SAMPLE_BYTES = 4096
};

static const char header_text[] = {
#include "kernels/sweep.h.inc"
	0
};

static const char body_text[] = {
#include "kernels/sweep.cl.inc"
	0
};

static const struct program_source program = { .header = header_text, .body = body_text };
static const struct kernel_source pass_kernel = { .program = &program, "sweep_pass", sizeof(struct sweep_job) };
const struct kernel_source *const sweep_kernels[] = { &pass_kernel, NULL };

static uint32_t tiles_of(const struct block *block)
{
	return (uint32_t)(block->size / CHUNK_GRAIN);
}

static void choose_order(struct sweep_job *job, struct rng *rng, enum direction direction, uint32_t tiles)
{
	job->first = direction == ASCENDING ? 0 : tiles - 1;
	job->step = direction == ASCENDING ? 1 : tiles - 1;
	if (direction == SCATTERED)
		job->step = rng_coprime(rng, tiles);
}

static uint64_t word_with_canary(void *model, uint64_t offset)
{
	const struct canary_pattern *contents = model;
	const uint64_t canary = offset / 8 == contents->canary_index ? contents->canary_mask : 0;
	return pattern_word(contents->pattern, (uint32_t)(offset / 8)) ^ canary;
}

/* `request` holds what the caller knows beyond the chunk's present contents. */
static void report(struct round *round, struct chunk *chunk, const struct findings *findings, const char *check,
		   struct diagnosis_request request)
{
	struct failure failure = findings_describe(round, &chunk->block, findings, check);
	failure.block = known(chunk->number);
	request.block = &chunk->block;
	request.expected = word_with_canary;
	request.model = &chunk->contents;
	request.wrong_words = findings->wrong_words;
	diagnose_and_report(round, &request, &failure);
}

/* The host reads a little without a kernel, in case the kernels are what is wrong. */
static int check_sample(struct round *round, struct chunk *chunk)
{
	const struct host_check sample = {
		.block = &chunk->block,
		.offset = rng_below(&round->rng, chunk->block.size - SAMPLE_BYTES + 1),
		.length = round_cap(round, SAMPLE_BYTES),
		.expected = word_with_canary,
		.model = &chunk->contents,
	};
	struct findings findings;
	const int r = findings_from_host(round, &sample, &findings);
	if (r == 0 && findings.wrong_words)
		report(round, chunk, &findings, "sample", (struct diagnosis_request){ 0 });
	return r;
}

struct pass_result {
	struct sweep_job job;
	struct canary_pattern before;
	struct canary_pattern earlier;
	struct findings findings;
};

static int judge_pass(struct round *round, const struct chunk *chunk, struct pass_result *result,
		      const struct receipt *as_read)
{
	struct receipt copy = *as_read;
	struct receipt *receipt = &copy;
	struct mismatch canary = { .offset = result->before.canary_index * 8 };
	canary.actual = word_with_canary(&result->before, canary.offset);
	const uint32_t unlisted = (uint32_t)subtract_or_zero(receipt->mismatches, RECEIPT_ENTRIES);
	int r = result->job.intensity ? arithmetic_judge(round, chunk->number, &result->job, receipt) : 0;
	if (r == 0)
		r = findings_from_receipt(round, receipt, &canary, &result->findings);
	if (result->job.intensity && (r < 0 || result->findings.wrong_words))
		findings_trace_receipt(round, as_read, ARITHMETIC_CANARIES);
	if (r == 0 && result->job.intensity)
		result->findings.wrong_words += unlisted;
	round->tally.operations++;
	round->tally.bytes_moved += chunk->block.size * (result->job.writes ? 2 : 1);
	round->tally.bytes_verified += chunk->block.size;
	return r;
}

/* A pass that writes nothing leaves the data for the next to read again, which then adds no finding of its own. */
static bool saw_the_same(const struct pass_result *earlier, const struct pass_result *later)
{
	const struct findings *first = &earlier->findings;
	const struct findings *second = &later->findings;
	return !earlier->job.writes && first->wrong_words && first->wrong_words == second->wrong_words &&
	       (first->wrong_words > first->listed || memcmp(&first->first, &second->first, sizeof first->first) == 0);
}

static void report_passes(struct round *round, struct chunk *chunk, struct pass_result *results, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		struct pass_result *result = &results[i];
		if (result->findings.wrong_words == 0 || (i > 0 && saw_the_same(result - 1, result)))
			continue;
		struct diagnosis_request request = { .lost_model = &result->before,
						     .earlier_model = &result->earlier,
						     .cause_if_cells_hold = CAUSE_UNKNOWN };
		/* If this pass or a later one wrote, the wrong data is gone, and only the findings tell of it. */
		for (uint32_t later = i; later < count; later++)
			request.lost = results[later].job.writes ? &result->findings : request.lost;
		if (!result->job.writes && i + 1 < count && result[1].findings.wrong_words == 0)
			request.cause_if_cells_hold = CAUSE_BAD_READ;
		else if (i + 1 < count && saw_the_same(result, result + 1))
			request.cause_if_cells_hold = CAUSE_WRONG_DATA;
		report(round, chunk, &result->findings, "pattern", request);
	}
}

int passes_run(struct round *round, struct chunk *chunk, const struct pass *passes, uint32_t count)
{
	const uint32_t tiles = tiles_of(&chunk->block);
	struct pass_result results[QUEUES_MAX_LAUNCHES];
	int r = 0;
	for (uint32_t i = 0; i < count && r == 0; i++) {
		results[i] = (struct pass_result){ .before = chunk->contents, .earlier = chunk->earlier_contents };
		struct sweep_job *job = &results[i].job;
		*job = (struct sweep_job){ .before = chunk->contents.pattern,
					   .checks = true,
					   .writes = passes[i].contents != NULL,
					   .intensity = passes[i].intensity };
		if (passes[i].contents) {
			chunk->earlier_contents = chunk->contents;
			job->after = chunk->contents = *passes[i].contents;
		}
		job->flawed_word = 2 * (uint32_t)rng_below(&round->rng, chunk->block.size / 16);
		choose_order(job, &round->rng, passes[i].direction, tiles);
		r = job->intensity ? arithmetic_launch(round, &chunk->block, job, tiles)
				   : kernel_launch(round->queues, &pass_kernel, &chunk->block, job, tiles);
		if (job->intensity != MATRIX_INTENSITY)
			trace_launch_uses(TABLE_PARAMETER, TRACE_UNUSED, 0, 0);
	}
	if (r == 0)
		r = queues_poll(round->queues) < 0 ? -EIO : kernel_collect(round->queues);
	uint32_t judged = 0;
	for (; judged < count && r == 0; judged++)
		r = judge_pass(round, chunk, &results[judged], &round->queues->receipts[judged]);
	if (judged > 0)
		report_passes(round, chunk, results, count);
	return r < 0 ? r : check_sample(round, chunk);
}

int passes_write_first(struct round *round, const struct block *block, const void *contents)
{
	const struct sweep_job job = { .after = *(const struct canary_pattern *)contents, .writes = true, .step = 1 };
	return kernel_run(round->queues, &pass_kernel, block, &job, tiles_of(block));
}
