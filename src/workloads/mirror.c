#include "workloads/mirror.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/heap.h"
#include "base/text.h"
#include "workloads/examine.h"

enum {
	COMPARED_AT_ONCE = 256
};

static const char header_text[] = {
#include "kernels/stir.h.inc"
	0
};

static const char body_text[] = {
#include "kernels/stir.cl.inc"
	0
};

static const struct program_source program = { .header = header_text, .body = body_text };
static const uint8_t source_parameter[] = { POINTER_PARAMETER, 0 };
static const struct kernel_source stir_kernel = { &program, "stir", sizeof(struct stir), true,
						  .more_parameters = source_parameter };
const struct kernel_source *const mirror_kernels[] = { &stir_kernel, NULL };

uint64_t mirror_reserve(struct round *round, uint32_t count, uint64_t wish)
{
	const uint64_t each = smaller(wish, round_room(round) / 2 / count);
	round_reserve(round, 2 * each * count);
	return each;
}

int mirror_create(struct round *round, struct mirror *mirror, const struct memory_kind *kind, uint64_t size)
{
	const uint64_t key = dice_roll(&round->dice);
	const uint64_t count = round_up(size, sizeof key) / sizeof key;
	uint64_t *words = heap_resize(NULL, count, sizeof key);
	for (uint64_t i = 0; i < count; i++)
		words[i] = stream_word(key, i);
	*mirror = (struct mirror){ .block = { .kind = kind, .size = size }, .shadow = (uint8_t *)words };
	round->tally.bytes_moved += size;
	return round_obtain(round, &mirror->block, first_write_from_host, words);
}

void mirror_free(struct round *round, struct mirror *mirror)
{
	block_free(round->lane, &mirror->block);
	free(mirror->shadow);
	mirror->shadow = NULL;
}

int mirrors_finish(struct round *round, struct mirror *mirrors, size_t count, int result)
{
	for (struct mirror *mirror = mirrors; mirror < mirrors + count; mirror++) {
		if (result == 0 && (mirror->block.pointer || mirror->block.buffer))
			result = mirror_check(round, mirror, mirror_whole(mirror),
					      (struct suspicion){ CLASS_MISCOMPARE, "contents", "at the end" });
		mirror_free(round, mirror);
	}
	return round->lane->context->broken ? -EIO : result;
}

struct range dice_range(struct dice *dice, struct range within)
{
	const uint64_t length = dice_size(dice, within.length);
	const uint64_t latest = within.length - length;
	const uint64_t anywhere = dice_below(dice, latest + 1);
	const uint64_t choices[] = { 0, latest, round_down(anywhere, 64), anywhere, anywhere };
	return (struct range){ within.offset + choices[dice_below(dice, COUNT_OF(choices))], length };
}

static void count_command(struct round *round, uint64_t bytes_moved)
{
	round->tally.operations++;
	round->tally.bytes_moved += bytes_moved;
}

static void stir_shadow(uint8_t *restrict bytes, const uint8_t *restrict source, uint32_t length, uint32_t key)
{
	if (source)
		for (uint32_t i = 0; i < length; i++)
			bytes[i] = stir_byte(bytes[i], source[i], key, i);
	else
		for (uint32_t i = 0; i < length; i++)
			bytes[i] = stir_byte(bytes[i], 0, key, i);
}

int mirror_stir(struct round *round, struct mirror *mirror, const struct mirror *source, struct stir job)
{
	job.key = (uint32_t)dice_roll(&round->dice);
	job.has_source = source != NULL;
	if (job.granule)
		stir_granules(mirror->shadow + job.offset, job, 0, 0, (uint32_t)job.length, 1);
	else
		stir_shadow(mirror->shadow + job.offset, source ? source->shadow + job.source_offset : NULL,
			    (uint32_t)job.length, job.key);
	count_command(round, job.length * (source ? 3 : 2));

	cl_kernel kernel = NULL;
	const struct place second = { source ? &source->block : &mirror->block, 0 };
	if (kernel_object(round->lane, &stir_kernel, &mirror->block, &kernel) < 0 ||
	    block_bind(round->lane, second, kernel, FIRST_EXTRA_PARAMETER) < 0)
		return -EIO;
	return kernel_launch(round->lane, &stir_kernel, &mirror->block, &job,
			     kernel_tiles(job.length, STIR_TILE_BYTES));
}

int mirror_stir_whole(struct round *round, struct mirror *mirror, uint32_t delay)
{
	return mirror_stir(round, mirror, NULL, (struct stir){ .length = mirror->block.size, .delay = delay });
}

uint32_t dice_narrow_for_fill(struct dice *dice, struct range *range)
{
	const uint64_t end = range->offset + range->length;
	uint32_t size = 1U << dice_below(dice, 8);
	while (round_up(range->offset, size) + size > end)
		size /= 2;
	range->offset = round_up(range->offset, size);
	range->length = round_down(end - range->offset, size);
	return size;
}

int mirror_fill(struct round *round, struct mirror *mirror, struct range range, uint32_t pattern_size)
{
	uint64_t pattern[WIDEST_ALIGNMENT / 8];
	const uint64_t key = dice_roll(&round->dice);
	for (size_t i = 0; i < COUNT_OF(pattern); i++)
		pattern[i] = stream_word(key, i);
	for (uint64_t i = 0; i < range.length; i++)
		mirror->shadow[range.offset + i] = ((const uint8_t *)pattern)[i & (pattern_size - 1)];
	count_command(round, range.length);
	return block_fill(round->lane, (struct place){ &mirror->block, range.offset }, range.length, pattern,
			  pattern_size);
}

int mirror_copy(struct round *round, struct mirror *to, struct range range, const struct mirror *from,
		uint64_t from_offset, bool blocking)
{
	memcpy(to->shadow + range.offset, from->shadow + from_offset, range.length);
	count_command(round, 2 * range.length);
	return block_copy(round->lane, (struct place){ &to->block, range.offset },
			  (struct place){ &from->block, from_offset }, range.length, blocking);
}

void mirror_write(struct round *round, struct mirror *mirror, struct range range, uint8_t *bytes)
{
	stir_shadow(mirror->shadow + range.offset, NULL, (uint32_t)range.length, (uint32_t)dice_roll(&round->dice));
	memcpy(bytes, mirror->shadow + range.offset, range.length);
	round->tally.bytes_moved += range.length;
}

int mirror_rewrite(struct round *round, struct mirror *mirror)
{
	stir_shadow(mirror->shadow, NULL, (uint32_t)mirror->block.size, (uint32_t)dice_roll(&round->dice));
	round->tally.bytes_moved += mirror->block.size;
	return lane_wait(round->lane) < 0 ? -EIO : block_write(round->lane, &mirror->block, mirror->shadow);
}

/* Returns whether there is wrong data that the round has not been told of. */
static bool find_last_wrong_byte(struct round *round, const struct mirror *mirror, struct range range,
				 const uint8_t *bytes, struct failure *failure)
{
	round->tally.bytes_moved += range.length;
	round->tally.bytes_verified += range.length;
	for (uint64_t end = range.length; end > 0 && !round->has_reported;) {
		/* A copy, since a command that should be over may still be writing. */
		uint8_t seen[COMPARED_AT_ONCE];
		uint64_t count = smaller(end, sizeof seen);
		end -= count;
		memcpy(seen, bytes + end, count);
		const uint8_t *expected = mirror->shadow + range.offset + end;
		if (memcmp(seen, expected, count) == 0)
			continue;
		while (seen[count - 1] == expected[count - 1])
			count--;
		failure->offset = known(range.offset + end + count - 1);
		failure->expected = known(expected[count - 1]);
		failure->actual = known(seen[count - 1]);
		return true;
	}
	return false;
}

static struct failure describe(const struct round *round, const struct mirror *mirror, const struct failure *byte,
			       struct suspicion suspicion)
{
	struct failure failure = round_finding(round, suspicion.category, suspicion.check);
	failure.address = (struct maybe){ mirror->block.pointer != NULL, (uintptr_t)mirror->block.pointer };
	failure.offset = byte->offset;
	failure.expected = byte->expected;
	failure.actual = byte->actual;
	TEXT_FORMAT(failure.message,
		    "%s, the host found wrong data in %" PRIu64
		    " bytes of %s memory; the last wrong byte, at 0x%" PRIx64 ", is 0x%02" PRIx64 ", not 0x%02" PRIx64,
		    suspicion.occasion, mirror->block.size, mirror->block.kind->name, byte->offset.value,
		    byte->actual.value, byte->expected.value);
	return failure;
}

/* The block is mapped or in use, so all that can be told is what the host has before it. */
void mirror_compare(struct round *round, const struct mirror *mirror, struct range range, const uint8_t *bytes,
		    struct suspicion suspicion)
{
	struct failure failure;
	if (!find_last_wrong_byte(round, mirror, range, bytes, &failure))
		return;
	failure = describe(round, mirror, &failure, suspicion);
	struct evidence evidence = { .diagnosis.cause = CAUSE_UNKNOWN };
	for (uint64_t i = 0; i < range.length; i++)
		evidence_add_byte(&evidence, range.offset + i, mirror->shadow[range.offset + i], bytes[i]);
	if (evidence.diagnosis.wrong_bytes == 0)
		evidence_add_byte(&evidence, failure.offset.value, (uint8_t)failure.expected.value,
				  (uint8_t)failure.actual.value);
	evidence_sum_up(&evidence);
	if (suspicion.category == CLASS_MISCOMPARE)
		failure.diagnosis = evidence.diagnosis;
	round_report_once(round, &failure);
}

static uint64_t shadow_word(void *model, uint64_t offset)
{
	const struct mirror *mirror = model;
	uint64_t word = 0;
	memcpy(&word, mirror->shadow + offset, smaller(sizeof word, subtract_or_zero(mirror->block.size, offset)));
	return word;
}

int mirror_check(struct round *round, const struct mirror *mirror, struct range range, struct suspicion suspicion)
{
	struct view view = { &mirror->block, range.offset, range.length, CL_MAP_READ, NULL };
	int r = lane_wait(round->lane);
	if (r == 0)
		r = view_open(round->lane, &view);
	if (r < 0)
		return r;
	struct failure failure;
	const bool is_wrong = find_last_wrong_byte(round, mirror, range, view.bytes, &failure);
	r = view_close(round->lane, &view);
	if (!is_wrong)
		return r;

	failure = describe(round, mirror, &failure, suspicion);
	if (suspicion.category == CLASS_MISCOMPARE) {
		examine_and_report(round, &(struct case_file){ &mirror->block, shadow_word, .model = (void *)mirror },
				   &failure);
		round->has_reported = true;
	} else {
		round_report_once(round, &failure);
	}
	return round->lane->context->broken ? -EIO : r;
}
