#include "workloads/passes.h"

#include <errno.h>

#include "workloads/arithmetic.h"
#include "workloads/examine.h"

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
const struct kernel_source *const field_kernels[] = { &pass_kernel, NULL };

static uint32_t tiles_of(const struct block *block)
{
	return (uint32_t)(block->size / FIELD_GRAIN);
}

static void choose_order(struct sweep_job *job, struct dice *dice, enum direction direction, uint32_t tiles)
{
	job->first = direction == ASCENDING ? 0 : tiles - 1;
	job->step = direction == ASCENDING ? 1 : tiles - 1;
	if (direction == SCATTERED)
		job->step = dice_coprime(dice, tiles);
}

static uint64_t planted_word(void *model, uint64_t offset)
{
	const struct planted_pattern *contents = model;
	const uint64_t plant = offset / 8 == contents->plant_index ? contents->plant_mask : 0;
	return pattern_word(contents->pattern, (uint32_t)(offset / 8)) ^ plant;
}

static struct failure describe(const struct round *round, const struct plot *plot, const struct findings *findings,
			       const char *check)
{
	struct failure failure = findings_describe(round, &plot->block, findings, check);
	failure.block = known(plot->number);
	return failure;
}

static struct case_file open_case(struct plot *plot)
{
	return (struct case_file){ &plot->block, planted_word, .model = &plot->contents };
}

static int check_sample(struct round *round, struct plot *plot)
{
	const struct host_check sample = {
		.block = &plot->block,
		.offset = dice_below(&round->dice, plot->block.size - SAMPLE_BYTES + 1),
		.length = round_cap(round, SAMPLE_BYTES),
		.expected = planted_word,
		.model = &plot->contents,
	};
	struct findings findings;
	const int r = findings_from_host(round, &sample, &findings);
	if (r < 0 || findings.wrong_words == 0)
		return r;
	struct case_file file = open_case(plot);
	file.wrong_words = findings.wrong_words;
	struct failure failure = describe(round, plot, &findings, "sample");
	examine_and_report(round, &file, &failure);
	return 0;
}

/* A pass, what it should have found, and what it did. */
struct visit {
	struct sweep_job job;
	struct planted_pattern before;
	struct planted_pattern earlier;
	struct findings findings;
};

static int judge_pass(struct round *round, const struct plot *plot, struct visit *visit, struct receipt *receipt)
{
	struct mismatch planted = { .offset = visit->before.plant_index * 8 };
	planted.actual = planted_word(&visit->before, planted.offset);
	const uint32_t unlisted = (uint32_t)subtract_or_zero(receipt->mismatches, RECEIPT_ENTRIES);
	int r = visit->job.intensity ? arithmetic_judge(round, plot->number, &visit->job, receipt) : 0;
	if (r == 0)
		r = findings_from_receipt(round, receipt, &planted, &visit->findings);
	if (r == 0 && visit->job.intensity)
		visit->findings.wrong_words += unlisted;
	round->tally.operations++;
	round->tally.bytes_moved += plot->block.size * (visit->job.writes ? 2 : 1);
	round->tally.bytes_verified += plot->block.size;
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

static void report_passes(struct round *round, struct plot *plot, struct visit *visits, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		struct visit *visit = &visits[i];
		if (visit->findings.wrong_words == 0 || (i > 0 && saw_the_same(visit - 1, visit)))
			continue;
		struct case_file file = open_case(plot);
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
		struct failure failure = describe(round, plot, &visit->findings, "pattern");
		examine_and_report(round, &file, &failure);
	}
}

int passes_run(struct round *round, struct plot *plot, const struct pass *passes, uint32_t count)
{
	const uint32_t tiles = tiles_of(&plot->block);
	struct visit visits[LANE_MOST_LAUNCHES];
	int r = 0;
	for (uint32_t i = 0; i < count && r == 0; i++) {
		visits[i] = (struct visit){ .before = plot->contents, .earlier = plot->earlier_contents };
		struct sweep_job *job = &visits[i].job;
		*job = (struct sweep_job){ .before = plot->contents.pattern,
					   .checks = true,
					   .writes = passes[i].contents != NULL,
					   .intensity = passes[i].intensity };
		if (passes[i].contents) {
			plot->earlier_contents = plot->contents;
			job->after = plot->contents = *passes[i].contents;
		}
		job->flawed_word = 2 * (uint32_t)dice_below(&round->dice, plot->block.size / 16);
		choose_order(job, &round->dice, passes[i].direction, tiles);
		r = kernel_launch(round->lane, job->intensity ? arithmetic_kernel_for(job) : &pass_kernel, &plot->block,
				  job, tiles);
	}
	if (r == 0)
		r = lane_doze(round->lane) < 0 ? -EIO : kernel_collect(round->lane);
	uint32_t judged = 0;
	for (; judged < count && r == 0; judged++)
		r = judge_pass(round, plot, &visits[judged], &round->lane->receipts[judged]);
	if (judged > 0)
		report_passes(round, plot, visits, count);
	return r < 0 ? r : check_sample(round, plot);
}

int passes_write_first(struct round *round, const struct block *block, const void *contents)
{
	const struct sweep_job job = { .after = *(const struct planted_pattern *)contents, .writes = true, .step = 1 };
	return kernel_run(round->lane, &pass_kernel, block, &job, tiles_of(block));
}
