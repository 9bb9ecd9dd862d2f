#include "harness/passes.h"

#include <errno.h>

#include "harness/verify/arithmetic.h"
#include "harness/verify/diagnose.h"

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

static struct failure describe(const struct round *round, const struct chunk *chunk, const struct findings *findings,
			       const char *check)
{
	struct failure failure = findings_describe(round, &chunk->block, findings, check);
	failure.block = known(chunk->number);
	return failure;
}

static struct diagnosis_request open_case(struct chunk *chunk)
{
	return (struct diagnosis_request){ &chunk->block, word_with_canary, .model = &chunk->contents };
}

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
	if (r < 0 || findings.wrong_words == 0)
		return r;
	struct diagnosis_request file = open_case(chunk);
	file.wrong_words = findings.wrong_words;
	struct failure failure = describe(round, chunk, &findings, "sample");
	diagnose_and_report(round, &file, &failure);
	return 0;
}

/* A pass, what it should have found, and what it did. */
struct visit {
	struct sweep_job job;
	struct canary_pattern before;
	struct canary_pattern earlier;
	struct findings findings;
};

static int judge_pass(struct round *round, const struct chunk *chunk, struct visit *visit, struct receipt *receipt)
{
	struct mismatch planted = { .offset = visit->before.canary_index * 8 };
	planted.actual = word_with_canary(&visit->before, planted.offset);
	const uint32_t unlisted = (uint32_t)subtract_or_zero(receipt->mismatches, RECEIPT_ENTRIES);
	int r = visit->job.intensity ? arithmetic_judge(round, chunk->number, &visit->job, receipt) : 0;
	if (r == 0)
		r = findings_from_receipt(round, receipt, &planted, &visit->findings);
	if (r == 0 && visit->job.intensity)
		visit->findings.wrong_words += unlisted;
	round->tally.operations++;
	round->tally.bytes_moved += chunk->block.size * (visit->job.writes ? 2 : 1);
	round->tally.bytes_verified += chunk->block.size;
	return r;
}

/* A pass that writes nothing leaves the data for the next to read again, which then adds no finding of its own. */
static bool saw_the_same(const struct visit *earlier, const struct visit *later)
{
	const struct findings *first = &earlier->findings;
	const struct findings *second = &later->findings;
	return !earlier->job.writes && first->wrong_words && first->wrong_words == second->wrong_words &&
	       (first->wrong_words > first->listed || memcmp(&first->first, &second->first, sizeof first->first) == 0);
}

static void report_passes(struct round *round, struct chunk *chunk, struct visit *visits, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		struct visit *visit = &visits[i];
		if (visit->findings.wrong_words == 0 || (i > 0 && saw_the_same(visit - 1, visit)))
			continue;
		struct diagnosis_request file = open_case(chunk);
		for (uint32_t later = i; later < count; later++)
			file.lost = visits[later].job.writes ? &visit->findings : file.lost;
		file.wrong_words = visit->findings.wrong_words;
		file.lost_model = &visit->before;
		file.earlier_model = &visit->earlier;
		file.cause_if_cells_hold = CAUSE_UNKNOWN;
		if (!visit->job.writes && i + 1 < count && visit[1].findings.wrong_words == 0)
			file.cause_if_cells_hold = CAUSE_BAD_READ;
		else if (i + 1 < count && saw_the_same(visit, visit + 1))
			file.cause_if_cells_hold = CAUSE_WRONG_DATA;
		struct failure failure = describe(round, chunk, &visit->findings, "pattern");
		diagnose_and_report(round, &file, &failure);
	}
}

int passes_run(struct round *round, struct chunk *chunk, const struct pass *passes, uint32_t count)
{
	const uint32_t tiles = tiles_of(&chunk->block);
	struct visit visits[QUEUES_MAX_LAUNCHES];
	int r = 0;
	for (uint32_t i = 0; i < count && r == 0; i++) {
		visits[i] = (struct visit){ .before = chunk->contents, .earlier = chunk->earlier_contents };
		struct sweep_job *job = &visits[i].job;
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
		r = kernel_launch(round->queues, job->intensity ? arithmetic_kernel_for(job) : &pass_kernel,
				  &chunk->block, job, tiles);
	}
	if (r == 0)
		r = queues_poll(round->queues) < 0 ? -EIO : kernel_collect(round->queues);
	uint32_t judged = 0;
	for (; judged < count && r == 0; judged++)
		r = judge_pass(round, chunk, &visits[judged], &round->queues->receipts[judged]);
	if (judged > 0)
		report_passes(round, chunk, visits, count);
	return r < 0 ? r : check_sample(round, chunk);
}

int passes_write_first(struct round *round, const struct block *block, const void *contents)
{
	const struct sweep_job job = { .after = *(const struct canary_pattern *)contents, .writes = true, .step = 1 };
	return kernel_run(round->queues, &pass_kernel, block, &job, tiles_of(block));
}
