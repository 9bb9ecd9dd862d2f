#include "harness/verify/arithmetic.h"

#include <errno.h>
#include <inttypes.h>

#include "base/text.h"
#include "harness/verify/findings.h"
#include "harness/verify/float_bits.h"
#include "harness/verify/matrix_operations.h"
#include "kernels/matrix.h"

enum {
	AUDIT_TILES_PER_UNIT = 8
};

static const char header_text[] = {
#include "kernels/sweep.h.inc"
	0
};

static const char body_text[] = {
#include "kernels/heat.cl.inc"
	0
};

static const struct program_source program = { .header = header_text, .body = body_text };
static const struct kernel_source pass_kernel = { .program = &program, "heat_pass", sizeof(struct sweep_job) };
static const struct kernel_source first_kernel = { .program = &program, "heat_first_pass", sizeof(struct sweep_job) };
static const struct kernel_source audit_kernel = { .program = &program, "heat_audit", sizeof(struct heat_audit) };
const struct kernel_source *const heat_kernels[] = { &pass_kernel, &first_kernel, &audit_kernel, NULL };

int arithmetic_launch(struct round *round, const struct block *block, struct sweep_job *job, uint32_t tiles)
{
	struct queues *queues = round->queues;
	if (job->intensity == MATRIX_INTENSITY && job->before.style != STYLE_RANDOM)
		job->intensity = 1;
	if (job->intensity != MATRIX_INTENSITY)
		return kernel_launch(queues, job->before.style == STYLE_RANDOM ? &pass_kernel : &first_kernel, block,
				     job, tiles);

	const struct operation *matrix = matrix_fastest_f16(queues->context);
	const uint32_t groups = kernel_tiles(tiles, HEAT_TILES_PER_GROUP);
	const uint32_t items = groups * queues->context->target->group_size;
	job->flawed_word = job->flawed_word / 2 % items;
	round->tally.giga_operations += (uint64_t)items * matrix->max_repeats * matrix->work / BILLION;
	return kernel_launch_groups(queues, &matrix_pass_kernels[matrix - matrix_operations], block, job, tiles,
				    groups);
}

static uint32_t compute_on_host(uint64_t word, uint32_t intensity)
{
	float value = float_of(heat_start_bits((uint32_t)word)) - HEAT_START_OFFSET;
	for (uint32_t step = 0; step < intensity; step++)
		value = fmaf(value, value, HEAT_CONSTANT);
	return float_bits(value);
}

static void report_arithmetic(struct round *round, const struct receipt *receipt, uint32_t chunk_number,
			      struct mismatch entry, const char *reference)
{
	findings_trace_receipt(round, receipt, ARITHMETIC_CANARIES);
	struct failure failure = round_finding(round, "arithmetic");
	failure.block = known(chunk_number);
	TEXT_FORMAT(failure.message,
		    "on data that was right, the device's arithmetic differs from %s in the bits 0x%08" PRIx64,
		    reference, entry.actual ^ entry.expected);
	queues_report(round->queues, &failure);
}

/* Returns whether the entry is the canary. */
static bool judge_matrix_item(struct round *round, const struct receipt *receipt, const struct sweep_job *job,
			      struct mismatch entry)
{
	const bool is_canary = (uint32_t)entry.offset == job->flawed_word;
	if ((entry.actual ^ is_canary) == entry.expected)
		return is_canary;
	findings_trace_receipt(round, receipt, ARITHMETIC_CANARIES);
	struct failure failure = round_finding(round, "arithmetic");
	TEXT_FORMAT(failure.message,
		    "%s: results differ from those that all units had agreed on, on compute unit %" PRIu64,
		    matrix_fastest_f16(round->queues->context)->name, entry.offset >> 32 & HEAT_UNIT_MASK);
	queues_report(round->queues, &failure);
	return is_canary;
}

int arithmetic_judge(struct round *round, uint32_t chunk_number, const struct sweep_job *job, struct receipt *receipt)
{
	const uint32_t unlisted = (uint32_t)subtract_or_zero(receipt->mismatches, RECEIPT_ENTRIES);
	struct receipt rest = { .mismatches = 0 };
	bool canary_seen = unlisted > 0;
	for (uint32_t i = 0; i < smaller(receipt->mismatches, RECEIPT_ENTRIES); i++) {
		struct mismatch entry = receipt->entries[i];
		if (!(entry.offset & HEAT_MARK)) {
			rest.entries[rest.mismatches++] = entry;
		} else if (job->intensity == MATRIX_INTENSITY) {
			canary_seen |= judge_matrix_item(round, receipt, job, entry);
		} else if (entry.offset != (HEAT_MARK | job->flawed_word)) {
			report_arithmetic(round, receipt, chunk_number, entry, "its own second try");
		} else {
			canary_seen = true;
			entry.actual ^= 1;
			entry.expected = compute_on_host(pattern_word(job->before, job->flawed_word), job->intensity);
			if (entry.actual != entry.expected)
				report_arithmetic(round, receipt, chunk_number, entry, "the host's");
		}
	}
	/* The receipt overflowed, mostly with arithmetic errors, so the pass's data cannot be judged. */
	if (unlisted && rest.mismatches < 2)
		return -EBADMSG;
	if (!canary_seen)
		findings_trace_receipt(round, receipt, ARITHMETIC_CANARIES);
	*receipt = rest;
	if (canary_seen)
		return 0;
	struct failure failure = round_finding(round, "plant");
	TEXT_COPY(failure.message, "the kernel did not find the flaw that was planted in its arithmetic");
	queues_report(round->queues, &failure);
	return -EBADMSG;
}

int arithmetic_audit(struct round *round)
{
	struct queues *queues = round->queues;
	const uint32_t tiles = AUDIT_TILES_PER_UNIT * queues->context->target->compute_units;
	struct heat_audit job = { .key = rng_next(&round->rng) };
	job.flawed_word = 2 * rng_below(&round->rng, (uint64_t)tiles * AUDIT_WORDS / 2);
	uint64_t results[AUDIT_WORDS];
	for (uint32_t index = 0; index < AUDIT_WORDS; index++) {
		const uint64_t word = stream_word(job.key, index);
		results[index] = compute_on_host(word, AUDIT_STEPS) | (uint64_t)compute_on_host(word >> 32, AUDIT_STEPS)
									      << 32;
	}
	memcpy(queues->table, results, sizeof results);

	const struct block unused = { .kind = &plain_buffer, .buffer = queues->staging_buffer };
	if (kernel_send_table(queues, sizeof results) < 0 ||
	    kernel_launch(queues, &audit_kernel, &unused, &job, tiles) < 0 || queues_poll(queues) < 0)
		return -EIO;
	const struct mismatch canary = { .offset = job.flawed_word * 8,
					 .actual = results[job.flawed_word % AUDIT_WORDS] ^ 1 };
	struct findings findings;
	int r = kernel_collect(queues);
	if (r == 0)
		r = findings_from_receipt(round, &queues->receipts[0], &canary, &findings);
	if (r < 0 || findings.wrong_words == 0)
		return r;

	struct failure failure = round_finding(round, "audit");
	failure.expected = known(findings.first.expected);
	failure.actual = known(findings.first.actual);
	TEXT_FORMAT(failure.message,
		    "the device's arithmetic differs from the host's in %" PRIu64 " of %" PRIu64 " results",
		    findings.wrong_words, (uint64_t)tiles * AUDIT_WORDS);
	queues_report(queues, &failure);
	return 0;
}
