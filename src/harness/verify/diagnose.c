#include "harness/verify/diagnose.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/text.h"
#include "kernels/diagnose.h"
#include "opencl/view.h"

#define MAX_EXCERPT (4 * MIB)
#define MORE_THAN_ANY_CACHE (512 * MIB)
#define SEARCHED_NEARBY (256 * KIB)

enum {
	/* A flood of miscompares must not stall the run: after these, there is one examination a second. */
	UNLIMITED_EXAMINATIONS = 64,
	MIN_BYTES_OF_FOREIGN_WORD = 5,
};

static const char header_text[] = {
#include "kernels/diagnose.h.inc"
	0
};

static const char body_text[] = {
#include "kernels/diagnose.cl.inc"
	0
};

static const struct program_source program = { .header = header_text, .body = body_text };
static const struct kernel_source probe_kernel = { .program = &program, "probe", sizeof(struct probe) };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool may_examine(void)
{
	static uint64_t count;
	static uint64_t last;
	if (count++ >= UNLIMITED_EXAMINATIONS && clock_usec() - last < SECOND)
		return false;
	last = clock_usec();
	return true;
}

/* First reads much of the block, to evict the byte from the caches: otherwise a cache would hide a bad cell. */
static int read_on_device(struct queues *queues, struct place place, uint8_t *byte)
{
	const uint32_t tiles = (uint32_t)(smaller(place.block->size, MORE_THAN_ANY_CACHE) / PROBE_TILE_BYTES);
	int r = tiles ? kernel_run(queues, &probe_kernel, place.block, &(struct probe){ place.offset, PROBE_EVICT, 0 },
				   tiles)
		      : 0;
	if (r == 0)
		r = kernel_run(queues, &probe_kernel, place.block, &(struct probe){ place.offset, PROBE_READ, 0 }, 1);
	*byte = (uint8_t)queues->receipts[0].entries[0].actual;
	return r;
}

static int write_on_device(struct queues *queues, struct place place, uint8_t byte)
{
	return kernel_run(queues, &probe_kernel, place.block, &(struct probe){ place.offset, PROBE_WRITE, byte }, 1);
}

/* Each bit is written twice in each state, since one flip by chance must not pass for a stuck cell. */
static int retest(struct queues *queues, struct place place, uint8_t leave, struct evidence *evidence)
{
	static const uint8_t values[] = { 0x00, 0xFF, 0x55, 0xAA };
	uint8_t always_one = UINT8_MAX;
	uint8_t ever_one = 0;
	int r = 0;
	for (size_t i = 0; i < COUNT_OF(values) && r == 0; i++) {
		uint8_t byte = 0;
		r = write_on_device(queues, place, values[i]);
		if (r == 0)
			r = read_on_device(queues, place, &byte);
		always_one &= byte;
		ever_one |= byte;
	}
	evidence->retest_passed_caches = place.block->size >= MORE_THAN_ANY_CACHE;
	evidence->retested_offset = place.offset;
	evidence->stuck_at_one = always_one;
	evidence->stuck_at_zero = (uint8_t)~ever_one;
	return r < 0 ? r : write_on_device(queues, place, leave);
}

static bool word_is_at(const struct diagnosis_request *request, void *model, uint64_t offset, uint64_t word)
{
	return offset < round_down(request->block->size, 8) && request->expected(model, offset) == word;
}

/* Only a word that is wrong throughout, and belongs in just one other place, says where it came from. */
static void find_origin(const struct diagnosis_request *request, void *model, struct mismatch word,
			struct diagnosis *diagnosis)
{
	uint32_t wrong_bytes = 0;
	for (uint64_t difference = word.actual ^ word.expected; difference; difference >>= 8)
		wrong_bytes += (uint8_t)difference != 0;
	if (wrong_bytes < MIN_BYTES_OF_FOREIGN_WORD)
		return;
	const struct span background = { .key = request->image ? request->image->key : 0 };
	if ((request->earlier_model && word_is_at(request, request->earlier_model, word.offset, word.actual)) ||
	    (request->image && span_word(background, word.offset) == word.actual)) {
		TEXT_COPY(diagnosis->origin, "the data of an earlier write");
		return;
	}

	uint64_t matches = 0;
	uint64_t origin = 0;
	for (uint64_t offset = subtract_or_zero(word.offset, SEARCHED_NEARBY); offset < word.offset + SEARCHED_NEARBY;
	     offset += 8)
		if (word_is_at(request, model, offset, word.actual) && matches++ == 0)
			origin = offset;
	for (uint64_t address_bit = 2 * SEARCHED_NEARBY; address_bit < request->block->size && !matches;
	     address_bit *= 2)
		for (size_t upwards = 0; upwards < 2; upwards++) {
			const uint64_t offset = upwards ? word.offset + address_bit : word.offset - address_bit;
			if (word_is_at(request, model, offset, word.actual) && matches++ == 0)
				origin = offset;
		}
	if (matches == 1)
		TEXT_FORMAT(diagnosis->origin, "the data of another address, offset 0x%" PRIx64, origin);
}

static void examine_excerpt(const struct diagnosis_request *request, const struct view *view, uint64_t first_wrong,
			    struct evidence *evidence)
{
	uint8_t *actual = heap_resize(NULL, round_up(view->length, 8), 1);
	uint64_t *expected = heap_resize(NULL, view->length / 8 + 1, 8);
	memcpy(actual, view->bytes, view->length);
	for (uint64_t done = 0; done < view->length; done += 8)
		expected[done / 8] = request->expected(request->model, view->offset + done);
	const struct block_excerpt excerpt = { view->offset, view->length, actual, (const uint8_t *)expected };
	for (uint64_t i = 0; i < excerpt.length; i++)
		evidence_add_byte(evidence, excerpt.offset + i, excerpt.expected[i], actual[i]);
	uint64_t wrong_words = 0;
	for (uint64_t done = 0; done < view->length; done += 8)
		wrong_words += memcmp(actual + done, &expected[done / 8], smaller(8, view->length - done)) != 0;
	evidence->is_partial = wrong_words < request->wrong_words;
	if (request->image)
		evidence_add_commands(evidence, request->image, &excerpt);

	/* The first wrong word may be so only in part. */
	const uint64_t first_word = round_down(first_wrong - view->offset, 8);
	for (uint64_t at = first_word; at <= first_word + 8 && at + 8 <= view->length && !*evidence->diagnosis.origin;
	     at += 8)
		find_origin(request, request->model,
			    (struct mismatch){ view->offset + at, expected[at / 8], *(const uint64_t *)(actual + at) },
			    &evidence->diagnosis);
	free(expected);
	free(actual);
}

static int read_again_on_host(struct queues *queues, const struct diagnosis_request *request, uint64_t offset,
			      uint8_t *byte, struct evidence *evidence)
{
	const uint64_t room = request->block->buffer ? QUEUES_STAGING_BYTES : MAX_EXCERPT;
	struct view view = { request->block, round_down(subtract_or_zero(offset, room / 16), 8), .use = CL_MAP_READ };
	view.offset = request->block->size <= room ? 0 : view.offset;
	view.length = smaller(room, request->block->size - view.offset);
	const int r = view_open(queues, &view);
	if (r < 0)
		return r;
	*byte = view.bytes[offset - view.offset];
	examine_excerpt(request, &view, offset, evidence);
	return view_close(queues, &view);
}

static void examine_receipt(const struct diagnosis_request *request, struct evidence *evidence)
{
	const struct findings *lost = request->lost;
	for (uint32_t i = 0; i < lost->listed; i++)
		evidence_add_word(evidence, lost->words[i]);
	evidence->is_partial = lost->wrong_words > lost->listed;
	evidence->was_overwritten = true;
	find_origin(request, request->lost_model, lost->first, &evidence->diagnosis);
	evidence->diagnosis.cause = request->cause_if_cells_hold;
}

/* An earlier examination may have mended the first wrong byte, so the bytes around it count too. */
static enum cause cause_from_second_read(const struct diagnosis_request *request, bool is_right_now,
					 const struct evidence *evidence)
{
	if (!is_right_now)
		return CAUSE_WRONG_DATA;
	if (evidence->diagnosis.wrong_bytes == 0)
		return CAUSE_BAD_READ;
	return request->wrong_words > 1 ? CAUSE_WRONG_DATA : CAUSE_UNKNOWN;
}

static int read_again(struct queues *queues, const struct diagnosis_request *request, const struct failure *failure,
		      struct evidence *evidence)
{
	const struct place place = { request->block, failure->offset.value };
	const uint8_t expected = (uint8_t)failure->expected.value;
	uint8_t on_device = expected;
	uint8_t on_host = expected;
	const bool has_device = block_can(request->block, CAN_KERNELS_READ);
	int r = has_device ? read_on_device(queues, place, &on_device) : 0;
	if (r == 0)
		r = read_again_on_host(queues, request, place.offset, &on_host, evidence);
	if (r < 0)
		return r;
	evidence->was_right_again = (has_device ? on_device : on_host) == expected;
	/* If the two disagree, each side has a copy of its own, or one of them cannot read. */
	const bool agree = !has_device || on_device == on_host;
	evidence->diagnosis.cause =
		agree ? cause_from_second_read(request, on_host == expected, evidence) : CAUSE_UNKNOWN;
	if (!agree)
		TEXT_FORMAT(evidence->diagnosis.origin, "0x%02x for the device and 0x%02x for the host", on_device,
			    on_host);
	evidence->is_partial &= evidence->diagnosis.wrong_bytes > 0 || request->wrong_words > 1;
	if (evidence->diagnosis.wrong_bytes == 0)
		evidence_add_byte(evidence, place.offset, expected, (uint8_t)failure->actual.value);
	return 0;
}

static int examine(struct queues *queues, const struct diagnosis_request *request, const struct failure *failure,
		   struct evidence *evidence)
{
	const struct place place = { request->block, failure->offset.value };
	int r = kernel_prepare(queues, &probe_kernel);
	if (r == 0 && request->lost)
		examine_receipt(request, evidence);
	else if (r == 0)
		r = read_again(queues, request, failure, evidence);
	/* Only a block that kernels may both read and write can be retested. Plain host memory is not under test. */
	if (r < 0 || !block_can(request->block, CAN_RUN_KERNELS)) {
		if (memory_kind_can(request->block->kind, CAN_BE_POINTED_AT) &&
		    evidence->diagnosis.cause == CAUSE_WRONG_DATA)
			evidence->diagnosis.cause = CAUSE_UNKNOWN;
		return r;
	}
	const uint64_t word = request->expected(request->model, round_down(place.offset, 8));
	r = retest(queues, place, (uint8_t)(word >> place.offset % 8 * 8), evidence);
	/* If every bit seems stuck, it is more likely that kernels' writes do not arrive. */
	const uint8_t stuck = evidence->stuck_at_one | evidence->stuck_at_zero;
	if (stuck)
		evidence->diagnosis.cause = stuck == UINT8_MAX ? CAUSE_UNKNOWN : CAUSE_STUCK_CELL;
	evidence->was_overwritten &= !stuck;
	return r;
}

void diagnose_and_report(struct round *round, const struct diagnosis_request *request, struct failure *failure)
{
	struct queues *queues = round->queues;
	round->has_reported = true;
	if (queues->context->broken)
		return;
	/* Stale data can look like a short read, so that holds only if the memory turns out to be right. */
	const struct diagnosis of_read = failure->diagnosis;
	failure->diagnosis = (struct diagnosis){ 0 };
	activity_lock(queues->activity, &lock);
	if (may_examine()) {
		struct evidence evidence = { 0 };
		if (examine(queues, request, failure, &evidence) < 0) {
			evidence = (struct evidence){ .diagnosis.cause = CAUSE_UNKNOWN, .is_partial = true };
			evidence_add_byte(&evidence, failure->offset.value, (uint8_t)failure->expected.value,
					  (uint8_t)failure->actual.value);
		}
		evidence_sum_up(&evidence);
		const bool is_sound = evidence.was_right_again && evidence.diagnosis.cause != CAUSE_STUCK_CELL;
		failure->diagnosis = is_sound && diagnosis_blames_driver(&of_read) ? of_read : evidence.diagnosis;
	}
	pthread_mutex_unlock(&lock);
	/* It was found before anything that the examination may have broken. */
	context_deliver(queues->context, queues->activity, failure);
}
