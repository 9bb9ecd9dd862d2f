#include "harness/verify/findings.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "opencl/trace/trace.h"
#include "opencl/view.h"

enum {
	STAGING_GUARD = 128,
	STAGING_WORDS = (QUEUES_STAGING_BYTES + 2 * STAGING_GUARD) / 8 + 1,
};

static void add_finding(struct findings *findings, struct mismatch mismatch)
{
	if (findings->wrong_words++ == 0 || mismatch.offset < findings->first.offset)
		findings->first = mismatch;
	if (findings->listed == RECEIPT_ENTRIES)
		return;
	uint32_t place = findings->listed++;
	for (; place > 0 && findings->words[place - 1].offset > mismatch.offset; place--)
		findings->words[place] = findings->words[place - 1];
	findings->words[place] = mismatch;
}

void findings_trace_receipt(const struct round *round, const struct receipt *receipt, uint32_t canaries)
{
	const struct receipt *read = round->queues->receipts;
	while (read < round->queues->receipts + QUEUES_MAX_LAUNCHES && memcmp(read, receipt, sizeof *read) != 0)
		read++;
	if (read == round->queues->receipts + QUEUES_MAX_LAUNCHES)
		return;
	if (read->mismatches != canaries)
		trace_expect(&read->mismatches, &canaries, &read->mismatches, sizeof canaries);
	else
		trace_forbid(&(struct trace_span){ read->entries, canaries * sizeof *read->entries }, 1);
}

int findings_from_receipt(struct round *round, const struct receipt *receipt, const struct mismatch *canary,
			  struct findings *findings)
{
	*findings = (struct findings){ .reader = "the device" };
	bool canary_seen = false;
	for (uint32_t i = 0; i < smaller(receipt->mismatches, RECEIPT_ENTRIES); i++) {
		struct mismatch entry = receipt->entries[i];
		if (canary && entry.offset == canary->offset) {
			canary_seen = true;
			entry.expected = canary->actual;
			if (entry.actual == canary->actual)
				continue;
		}
		add_finding(findings, entry);
	}
	/* If the canary is among the mismatches that did not fit on the receipt, it must not be counted. */
	if (receipt->mismatches > RECEIPT_ENTRIES)
		findings->wrong_words += receipt->mismatches - RECEIPT_ENTRIES - (canary && !canary_seen);
	if (findings->wrong_words || (canary && !canary_seen))
		findings_trace_receipt(round, receipt, canary != NULL);
	if (!canary || canary_seen || findings->wrong_words)
		return 0;

	struct failure failure = round_finding(round, "plant");
	TEXT_COPY(failure.message, "the checking kernel did not find the mismatch that was planted for it");
	failure.offset = known(canary->offset);
	queues_report(round->queues, &failure);
	return -EBADMSG;
}

/*
 * The staging area starts as the opposite of what belongs there, guards included. So a read that is dropped, short or
 * long shows, whatever the data is.
 */
struct staging {
	uint64_t base; /* the block's offset of word 0; wraps below zero */
	size_t words;
	size_t begin; /* in bytes, of the range to read */
	size_t end;
	uint64_t expected[STAGING_WORDS];
	uint64_t actual[STAGING_WORDS];
};

static void prepare_staging(struct staging *staging, const struct host_check *check, uint64_t offset, uint64_t length)
{
	staging->base = round_down(offset, 8) - STAGING_GUARD;
	staging->begin = offset - staging->base;
	staging->end = staging->begin + length;
	staging->words = round_up(staging->end + STAGING_GUARD, 8) / 8;
	for (size_t i = 0; i < staging->words; i++) {
		const uint64_t place = staging->base + 8 * i;
		staging->expected[i] = (int64_t)place < 0 ? 0 : check->expected(check->model, place);
		staging->actual[i] = ~staging->expected[i];
	}
}

/* Compares the guards and then makes them agree, leaving only the range to differ. */
static bool guards_are_intact(struct staging *staging)
{
	const uint8_t *expected = (const uint8_t *)staging->expected;
	uint8_t *actual = (uint8_t *)staging->actual;
	bool intact = true;
	for (size_t i = 0; i < 8 * staging->words; i = i + 1 == staging->begin ? staging->end : i + 1) {
		const uint8_t guard = (uint8_t)~expected[i];
		if (intact && actual[i] != guard)
			trace_expect(&actual[i], &guard, &actual[i], 1);
		intact &= actual[i] == guard;
		actual[i] = expected[i];
	}
	return intact;
}

/* Bytes that are still the opposite of what belongs there were never written, if no other is wrong. */
static void look_for_short_read(const struct staging *staging, struct findings *findings)
{
	struct command_clues *reads = &findings->reads;
	const uint8_t *expected = (const uint8_t *)staging->expected;
	const uint8_t *actual = (const uint8_t *)staging->actual;
	size_t written_end = staging->end;
	while (written_end > staging->begin && (actual[written_end - 1] ^ expected[written_end - 1]) == UINT8_MAX)
		written_end--;
	const bool rest_is_right = memcmp(actual, expected, written_end) == 0;
	reads->noun = "copy";
	reads->commands_hit++;
	findings->unread_bytes += staging->end - written_end;
	if (written_end == staging->begin) {
		reads->dropped++;
	} else if (rest_is_right) {
		reads->short_at_end++;
		command_clues_add_bytes(reads, staging->end - written_end);
	}
}

static int check_piece(struct round *round, const struct host_check *check, uint64_t offset, uint64_t length,
		       struct findings *findings)
{
	struct staging staging;
	prepare_staging(&staging, check, offset, length);
	trace_host_scratch(staging.actual, staging.words * sizeof *staging.actual);
	const int r = block_read(round->queues, (struct place){ check->block, offset }, length,
				 (uint8_t *)staging.actual + staging.begin);
	if (r < 0)
		return r;

	if (!guards_are_intact(&staging)) {
		struct failure failure = round_finding(round, "read_guard");
		TEXT_FORMAT(failure.message, "a copy of %" PRIu64 " bytes to the host wrote outside its destination",
			    length);
		failure.offset = known(offset);
		queues_report(round->queues, &failure);
	}
	const uint64_t wrong_before = findings->wrong_words;
	for (size_t i = 0; i < staging.words; i++)
		if (staging.actual[i] != staging.expected[i])
			add_finding(findings,
				    (struct mismatch){ staging.base + 8 * i, staging.expected[i], staging.actual[i] });
	if (findings->wrong_words > 0 && wrong_before == 0)
		trace_expect(staging.actual, staging.expected, staging.actual, staging.words * sizeof *staging.actual);
	if (findings->wrong_words > wrong_before)
		look_for_short_read(&staging, findings);
	round->tally.bytes_moved += length;
	round->tally.bytes_verified += length;
	return 0;
}

int findings_from_host(struct round *round, const struct host_check *check, struct findings *findings)
{
	*findings = (struct findings){ .reader = "the host" };
	for (uint64_t done = 0; done < check->length; done += QUEUES_STAGING_BYTES) {
		const int r = check_piece(round, check, check->offset + done,
					  smaller(check->length - done, QUEUES_STAGING_BYTES), findings);
		if (r < 0)
			return r;
	}
	return 0;
}

static uint32_t first_wrong_byte(const struct findings *findings)
{
	const uint64_t difference = findings->first.expected ^ findings->first.actual;
	return difference ? (uint32_t)__builtin_ctzll(difference) / 8 : 0;
}

uint64_t findings_offset(const struct findings *findings)
{
	return findings->first.offset + first_wrong_byte(findings);
}

static void blame_reads(const struct findings *findings, struct diagnosis *diagnosis)
{
	struct evidence evidence = { .diagnosis.cause = CAUSE_WRONG_DATA, .commands = findings->reads };
	for (uint32_t i = 0; i < findings->listed; i++)
		evidence_add_word(&evidence, findings->words[i]);
	evidence.diagnosis.wrong_bytes = findings->unread_bytes;
	if (findings->reads.commands_hit == 1)
		evidence.diagnosis.ranges[0].length = findings->unread_bytes;
	evidence_sum_up(&evidence);
	if (diagnosis_blames_driver(&evidence.diagnosis))
		*diagnosis = evidence.diagnosis;
}

struct failure findings_describe(const struct round *round, const struct block *block, const struct findings *findings,
				 const char *check)
{
	const struct mismatch *first = &findings->first;
	struct failure failure = round_finding(round, check);
	failure.address = (struct maybe){ block->pointer != NULL, (uintptr_t)block->pointer };
	failure.offset = known(findings_offset(findings));
	failure.expected = known((uint8_t)(first->expected >> 8 * first_wrong_byte(findings)));
	failure.actual = known((uint8_t)(first->actual >> 8 * first_wrong_byte(findings)));
	TEXT_FORMAT(failure.message,
		    "%s found %" PRIu64 " wrong word%s in %" PRIu64 " bytes of %s memory; the one at 0x%" PRIx64
		    " is 0x%016" PRIx64 ", not 0x%016" PRIx64,
		    findings->reader, findings->wrong_words, text_plural(findings->wrong_words), block->size,
		    block->kind->name, first->offset, first->actual, first->expected);
	if (findings->reads.commands_hit)
		blame_reads(findings, &failure.diagnosis);
	return failure;
}
