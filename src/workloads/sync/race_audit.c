#include "workloads/sync/race_audit.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/heap.h"
#include "base/text.h"
#include "harness/verify/findings.h"
#include "opencl/trace/trace.h"
#include "opencl/view.h"

enum {
	SAMPLE_WORDS = 64,
	MAX_SAMPLED_STEPS = 16,
};

/* Some of a race's words and what was returned for them, wherever the host has them. */
struct excerpt {
	uint32_t first_word;
	uint32_t word_count;
	const uint8_t *finals;
	const uint64_t *returned;
};

static struct failure describe(const struct round *round, const struct block *block, struct race race, uint32_t word,
			       const char *check)
{
	static const char *const names[RACE_OPERATION_COUNT] = {
		"add", "subtract", "xor", "exchange", "compare-exchange", "min", "max", "and", "or"
	};
	static const char *const parties[] = { "the device", "host and device", "host and device on alternate words" };
	struct failure failure = round_finding(round, check);
	failure.address = known((uintptr_t)block->pointer);
	failure.offset = known(race_word_offset(race, word));
	TEXT_FORMAT(failure.message,
		    "%s %u-bit %s, %u times on each of %u word%s, by %s: ", race.is_signed ? "signed" : "unsigned",
		    race.bits, names[race.operation], race.steps, race.words, text_plural(race.words),
		    parties[race.host_share]);
	return failure;
}

static void report_flaw(struct round *round, const struct block *block, struct race race, uint32_t word,
			struct race_audit audit, uint64_t final)
{
	struct failure failure =
		describe(round, block, race, word, audit.flaw == RACE_WRONG_FINAL ? "final" : "returned");
	if (audit.flaw == RACE_WRONG_FINAL) {
		TEXT_APPEND(failure.message, "word %u ended as 0x%" PRIx64 ", not 0x%" PRIx64, word, final,
			    audit.value);
		failure.expected = known(audit.value);
		failure.actual = known(final);
	} else if (audit.flaw == RACE_IMPOSSIBLE_READ) {
		TEXT_APPEND(failure.message, "one returned 0x%" PRIx64 ", which word %u cannot have held", audit.value,
			    word);
		failure.actual = known(audit.value);
	} else {
		TEXT_APPEND(failure.message, "no order of the operations on word %u explains what they returned", word);
	}
	queues_report(round->queues, &failure);
}

static bool excerpt_is_sound(struct round *round, const struct block *block, struct race race,
			     const struct excerpt *excerpt)
{
	for (uint32_t i = 0; i < excerpt->word_count; i++) {
		const uint32_t word = excerpt->first_word + i;
		const uint64_t final = race_load(race, excerpt->finals + (size_t)i * (race.bits / 8));
		const struct race_audit audit = race_audit_word(race, word, race_canary_initial(race, word), final,
								excerpt->returned + (size_t)i * race.steps);
		if (audit.flaw != RACE_SOUND) {
			const struct trace_span outcome[] = {
				{ block->pointer + race_word_offset(race, word), race.bits / 8 },
				{ block->pointer + race_returned_offset(race, word), race.steps * sizeof(uint64_t) },
			};
			trace_forbid(outcome, audit.flaw == RACE_WRONG_FINAL ? 1 : COUNT_OF(outcome));
			report_flaw(round, block, race, word, audit, final);
			return false;
		}
	}
	return true;
}

static int fetch(struct round *round, const struct block *block, uint64_t offset, uint64_t length, void *to)
{
	struct view view = { block, offset, length, CL_MAP_READ, NULL };
	const int r = view_open(round->queues, &view);
	if (r < 0)
		return r;
	memcpy(to, view.bytes, length);
	return view_close(round->queues, &view);
}

/* The guard words before and after the race's own. `bytes` is the whole block, or NULL to read them from the device. */
static int audit_guards(struct round *round, const struct block *block, struct race race, const uint8_t *bytes)
{
	const uint32_t width = race.bits / 8;
	const uint32_t first_words[] = { 0U - RACE_GUARD_WORDS, race.words };
	for (const uint32_t *first = first_words; first < first_words + COUNT_OF(first_words); first++) {
		const uint64_t offset = race_word_offset(race, *first);
		uint64_t fetched[RACE_GUARD_WORDS];
		if (!bytes && fetch(round, block, offset, (size_t)RACE_GUARD_WORDS * width, fetched) < 0)
			return -EIO;
		const uint8_t *guard = bytes ? bytes + offset : (const uint8_t *)fetched;
		for (uint32_t i = 0; i < RACE_GUARD_WORDS; i++) {
			const uint64_t actual = race_load(race, guard + (size_t)i * width);
			if (actual == race_initial(race, *first + i))
				continue;
			struct failure failure = describe(round, block, race, *first + i, "guard");
			failure.expected = known(race_initial(race, *first + i));
			failure.actual = known(actual);
			TEXT_APPEND(failure.message, "a word beside them changed");
			queues_report(round->queues, &failure);
			break;
		}
	}
	return 0;
}

static int compare_values(const void *first, const void *second)
{
	return memcmp(first, second, sizeof(uint64_t));
}

/* Each value that a word held was returned by the next operation, or is its last. Any other was torn or made up. */
static void audit_watched(struct round *round, const struct block *block, struct race race, const uint8_t *bytes)
{
	uint64_t *held = heap_resize(NULL, race.steps + 1, sizeof *held);
	for (uint32_t word = 0; word < race.words; word++) {
		memcpy(held, bytes + race_returned_offset(race, word), race.steps * sizeof *held);
		held[race.steps] = race_load(race, bytes + race_word_offset(race, word));
		qsort(held, race.steps + 1, sizeof *held, compare_values);
		const uint64_t *watched = (const uint64_t *)(bytes + race_watched_offset(race, word));
		const uint64_t *end = watched + race.steps / 2;
		while (watched < end && bsearch(watched, held, race.steps + 1, sizeof *held, compare_values))
			watched++;
		if (watched == end)
			continue;
		struct failure failure = describe(round, block, race, word, "watched");
		failure.actual = known(*watched);
		TEXT_APPEND(failure.message, "the %s loaded 0x%" PRIx64 ", which word %u never held",
			    race_stride_is_hosts(race, word, 0) ? "device" : "host", *watched, word);
		queues_report(round->queues, &failure);
		break;
	}
	free(held);
}

void race_audit_on_host(struct round *round, const struct block *block, struct race race, const uint8_t *bytes)
{
	if (race.host_share == RACE_HOST_WORDS)
		audit_watched(round, block, race, bytes);
	const struct excerpt whole = {
		.word_count = race.words,
		.finals = bytes + race_word_offset(race, 0),
		.returned = (const uint64_t *)(bytes + race_returned_offset(race, 0)),
	};
	excerpt_is_sound(round, block, race, &whole);
	audit_guards(round, block, race, bytes);
}

/* Returns 1 if the words around this one are sound, and 0 if not. */
static int audit_sample(struct round *round, const struct block *block, struct race race, uint32_t word)
{
	uint64_t finals[SAMPLE_WORDS];
	uint64_t returned[SAMPLE_WORDS * MAX_SAMPLED_STEPS];
	const uint32_t first = (uint32_t)round_down(word, SAMPLE_WORDS);
	const uint32_t count = smaller(race.words - first, smaller(SAMPLE_WORDS, COUNT_OF(returned) / race.steps));
	if (fetch(round, block, race_word_offset(race, first), (size_t)count * (race.bits / 8), finals) < 0 ||
	    fetch(round, block, race_returned_offset(race, first), sizeof returned[0] * count * race.steps, returned) <
		    0)
		return -EIO;
	return excerpt_is_sound(round, block, race,
				&(struct excerpt){ first, count, (const uint8_t *)finals, returned });
}

int race_audit_receipt(struct round *round, const struct block *block, struct race race, const struct receipt *receipt)
{
	const struct mismatch canary = { .offset = race.word_with_canary };
	struct findings findings;
	int r = findings_from_receipt(round, receipt, &canary, &findings);
	if (r < 0)
		return r;

	const uint32_t suspect = (uint32_t)smaller(findings.first.offset, race.words - 1);
	r = audit_sample(round, block, race, race.word_with_canary);
	if (r > 0 && findings.wrong_words)
		r = audit_sample(round, block, race, suspect);
	if (r > 0 && findings.wrong_words) {
		struct failure failure = describe(round, block, race, suspect, "audit");
		TEXT_APPEND(failure.message,
			    "the device finds word %u flawed, and the host, reading it again, does not", suspect);
		queues_report(round->queues, &failure);
	}
	return r < 0 ? r : audit_guards(round, block, race, NULL);
}

int race_audit_storm(struct round *round, const struct block *block, struct race race, const struct receipt *receipt)
{
	const uint32_t canary_word = race.word_with_canary;
	struct mismatch canary = { .offset = canary_word, .actual = race_canary_initial(race, canary_word) };
	for (uint32_t step = 0; step < race.steps; step++)
		canary.actual = race_apply(race, canary.actual, race_operand(race, canary_word, step), 0);
	struct findings findings;
	uint32_t head[RACE_HEAD_BYTES / sizeof(uint32_t)] = { 0 };
	int r = findings_from_receipt(round, receipt, &canary, &findings);
	if (r == 0)
		r = fetch(round, block, 0, sizeof head, head);
	if (r < 0)
		return r;

	/* The kernel knows nothing of the canary. */
	uint32_t balance = storm_hash(race, canary_word, race_canary_initial(race, canary_word)) -
			   storm_hash(race, canary_word, race_initial(race, canary_word));
	for (size_t i = 0; i < COUNT_OF(head); i++)
		balance += head[i];
	if (findings.wrong_words) {
		report_flaw(round, block, race, (uint32_t)findings.first.offset,
			    (struct race_audit){ RACE_WRONG_FINAL, findings.first.expected }, findings.first.actual);
	} else if (balance != 0) {
		trace_forbid(&(struct trace_span){ block->pointer, sizeof head }, 1);
		struct failure failure = describe(round, block, race, 0, "returned");
		failure.offset.known = false;
		TEXT_APPEND(failure.message, "no order of the operations explains what they returned");
		queues_report(round->queues, &failure);
	}
	return audit_guards(round, block, race, NULL);
}
