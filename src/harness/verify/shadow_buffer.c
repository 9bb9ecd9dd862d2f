#include "harness/verify/shadow_buffer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/heap.h"
#include "base/text.h"
#include "harness/verify/diagnose.h"
#include "opencl/trace/trace.h"

enum {
	COMPARED_AT_ONCE = 256
};

static const char header_text[] = {
#include "kernels/transform.h.inc"
	0
};

static const char body_text[] = {
#include "kernels/transform.cl.inc"
	0
};

static const struct program_source program = { .header = header_text, .body = body_text };
static const uint8_t source_parameter[] = { POINTER_PARAMETER, 0 };
static const struct kernel_source transform_kernel = { &program, "transform", sizeof(struct transform), true,
						       .more_parameters = source_parameter };
const struct kernel_source *const shadow_kernels[] = { &transform_kernel, NULL };

uint64_t shadow_reserve(struct round *round, uint32_t count, uint64_t wish)
{
	const uint64_t each = smaller(wish, round_room(round) / 2 / count);
	round_reserve(round, 2 * each * count);
	return each;
}

int shadow_create(struct round *round, struct shadow_buffer *buffer, const struct memory_kind *kind, uint64_t size)
{
	const uint64_t key = rng_next(&round->rng);
	const uint64_t count = round_up(size, sizeof key) / sizeof key;
	uint64_t *words = heap_resize(NULL, count, sizeof key);
	for (uint64_t i = 0; i < count; i++)
		words[i] = stream_word(key, i);
	*buffer = (struct shadow_buffer){ .block = { .kind = kind, .size = size }, .shadow = (uint8_t *)words };
	round->tally.bytes_moved += size;
	return round_obtain(round, &buffer->block, first_write_from_host, words);
}

void shadow_free(struct round *round, struct shadow_buffer *buffer)
{
	block_free(round->queues, &buffer->block);
	free(buffer->shadow);
	buffer->shadow = NULL;
}

int shadow_finish_all(struct round *round, struct shadow_buffer *buffers, size_t count, int result)
{
	for (struct shadow_buffer *buffer = buffers; buffer < buffers + count; buffer++) {
		if (result == 0 && (buffer->block.pointer || buffer->block.buffer))
			result = shadow_check(round, buffer, shadow_whole(buffer),
					      (struct check_label){ .check = "contents", "at the end" });
		shadow_free(round, buffer);
	}
	/* A failure in these explains none in the round's next buffers, and one that is known must not hide those. */
	round->has_reported = false;
	return round->queues->context->broken ? -EIO : result;
}

struct range rng_range(struct rng *rng, struct range within)
{
	const uint64_t length = rng_size(rng, within.length);
	const uint64_t latest = within.length - length;
	const uint64_t anywhere = rng_below(rng, latest + 1);
	const uint64_t choices[] = { 0, latest, round_down(anywhere, 64), anywhere, anywhere };
	return (struct range){ within.offset + choices[rng_below(rng, COUNT_OF(choices))], length };
}

static void count_command(struct round *round, uint64_t bytes_moved)
{
	round->tally.operations++;
	round->tally.bytes_moved += bytes_moved;
}

static void transform_shadow(uint8_t *restrict bytes, const uint8_t *restrict source, uint32_t length, uint32_t key)
{
	if (source)
		for (uint32_t i = 0; i < length; i++)
			bytes[i] = transform_byte(bytes[i], source[i], key, i);
	else
		for (uint32_t i = 0; i < length; i++)
			bytes[i] = transform_byte(bytes[i], 0, key, i);
}

void shadow_note_transform(struct round *round, struct shadow_buffer *buffer, const struct shadow_buffer *source,
			   struct transform job)
{
	if (job.granule)
		transform_granules(buffer->shadow + job.offset, job, 0, 0, (uint32_t)job.length, 1);
	else
		transform_shadow(buffer->shadow + job.offset, source ? source->shadow + job.source_offset : NULL,
				 (uint32_t)job.length, job.key);
	count_command(round, job.length * (source ? 3 : 2));
}

int shadow_transform(struct round *round, struct shadow_buffer *buffer, const struct shadow_buffer *source,
		     struct transform job)
{
	job.key = (uint32_t)rng_next(&round->rng);
	job.has_source = source != NULL;
	shadow_note_transform(round, buffer, source, job);

	cl_kernel kernel = NULL;
	const struct place second = { source ? &source->block : &buffer->block, 0 };
	if (kernel_object(round->queues, &transform_kernel, &buffer->block, &kernel) < 0 ||
	    block_bind(round->queues, second, kernel, FIRST_EXTRA_PARAMETER) < 0)
		return -EIO;
	const int r = kernel_launch(round->queues, &transform_kernel, &buffer->block, &job,
				    kernel_tiles(job.length, TRANSFORM_TILE_BYTES));
	trace_launch_uses(DATA_PARAMETER, TRACE_CHANGES_BYTEWISE, job.offset, job.length);
	trace_launch_uses(FIRST_EXTRA_PARAMETER, source ? TRACE_READS_BYTEWISE : TRACE_UNUSED, job.source_offset,
			  job.length);
	return r;
}

int shadow_transform_whole(struct round *round, struct shadow_buffer *buffer, uint32_t delay)
{
	return shadow_transform(round, buffer, NULL,
				(struct transform){ .length = buffer->block.size, .delay = delay });
}

uint32_t rng_narrow_for_fill(struct rng *rng, struct range *range)
{
	const uint64_t end = range->offset + range->length;
	uint32_t size = 1U << rng_below(rng, 8);
	while (round_up(range->offset, size) + size > end)
		size /= 2;
	range->offset = round_up(range->offset, size);
	range->length = round_down(end - range->offset, size);
	return size;
}

int shadow_fill(struct round *round, struct shadow_buffer *buffer, struct range range, uint32_t pattern_size)
{
	uint64_t pattern[WIDEST_ALIGNMENT / 8];
	const uint64_t key = rng_next(&round->rng);
	for (size_t i = 0; i < COUNT_OF(pattern); i++)
		pattern[i] = stream_word(key, i);
	for (uint64_t i = 0; i < range.length; i++)
		buffer->shadow[range.offset + i] = ((const uint8_t *)pattern)[i & (pattern_size - 1)];
	count_command(round, range.length);
	return block_fill(round->queues, (struct place){ &buffer->block, range.offset }, range.length, pattern,
			  pattern_size);
}

int shadow_copy(struct round *round, struct shadow_buffer *to, struct range range, const struct shadow_buffer *from,
		uint64_t from_offset, bool blocking)
{
	memcpy(to->shadow + range.offset, from->shadow + from_offset, range.length);
	count_command(round, 2 * range.length);
	return block_copy(round->queues, (struct place){ &to->block, range.offset },
			  (struct place){ &from->block, from_offset }, range.length, blocking);
}

void shadow_write(struct round *round, struct shadow_buffer *buffer, struct range range, uint8_t *bytes)
{
	transform_shadow(buffer->shadow + range.offset, NULL, (uint32_t)range.length, (uint32_t)rng_next(&round->rng));
	memcpy(bytes, buffer->shadow + range.offset, range.length);
	trace_host_write(bytes, range.length);
	round->tally.bytes_moved += range.length;
}

int shadow_rewrite(struct round *round, struct shadow_buffer *buffer)
{
	transform_shadow(buffer->shadow, NULL, (uint32_t)buffer->block.size, (uint32_t)rng_next(&round->rng));
	round->tally.bytes_moved += buffer->block.size;
	return queues_wait(round->queues) < 0 ? -EIO : block_write(round->queues, &buffer->block, buffer->shadow);
}

static struct failure describe(const struct round *round, const struct shadow_buffer *buffer, uint64_t offset,
			       uint8_t actual, struct check_label label)
{
	struct failure failure = round_finding(round, label.check);
	failure.address = (struct maybe){ buffer->block.pointer != NULL, (uintptr_t)buffer->block.pointer };
	failure.offset = known(offset);
	failure.expected = known(buffer->shadow[offset]);
	failure.actual = known(actual);
	TEXT_FORMAT(failure.message,
		    "%s, the host found wrong data in %" PRIu64
		    " bytes of %s memory; the last wrong byte, at 0x%" PRIx64 ", is 0x%02x, not 0x%02x",
		    label.occasion, buffer->block.size, buffer->block.kind->name, offset, actual,
		    buffer->shadow[offset]);
	return failure;
}

/* Returns whether there is wrong data to report. There is none after the round's first failure, which explains it. */
static bool find_last_wrong_byte(struct round *round, const struct shadow_buffer *buffer, struct range range,
				 const uint8_t *bytes, struct check_label label, struct failure *failure)
{
	round->tally.bytes_moved += range.length;
	round->tally.bytes_verified += range.length;
	for (uint64_t end = range.length; end > 0 && !round->has_reported;) {
		/* A copy, since a command that should be over may still be writing. */
		uint8_t seen[COMPARED_AT_ONCE];
		uint64_t count = smaller(end, sizeof seen);
		end -= count;
		memcpy(seen, bytes + end, count);
		const uint8_t *expected = buffer->shadow + range.offset + end;
		if (memcmp(seen, expected, count) == 0)
			continue;
		trace_expect(bytes + end, expected, seen, count);
		while (seen[count - 1] == expected[count - 1])
			count--;
		*failure = describe(round, buffer, range.offset + end + count - 1, seen[count - 1], label);
		return true;
	}
	return false;
}

/* The block is mapped or in use, so no kernel can examine it: the diagnosis rests on these bytes alone. */
void shadow_compare(struct round *round, const struct shadow_buffer *buffer, struct range range, const uint8_t *bytes,
		    struct check_label label)
{
	struct failure failure;
	if (!find_last_wrong_byte(round, buffer, range, bytes, label, &failure))
		return;
	struct evidence evidence = { .diagnosis.cause = CAUSE_UNKNOWN };
	for (uint64_t i = 0; i < range.length; i++)
		evidence_add_byte(&evidence, range.offset + i, buffer->shadow[range.offset + i], bytes[i]);
	if (evidence.diagnosis.wrong_bytes == 0)
		evidence_add_byte(&evidence, failure.offset.value, (uint8_t)failure.expected.value,
				  (uint8_t)failure.actual.value);
	evidence_sum_up(&evidence);
	if (failure.category == CLASS_MISCOMPARE)
		failure.diagnosis = evidence.diagnosis;
	round_report_once(round, &failure);
}

static uint64_t shadow_word(void *model, uint64_t offset)
{
	const struct shadow_buffer *buffer = model;
	uint64_t word = 0;
	memcpy(&word, buffer->shadow + offset, smaller(sizeof word, subtract_or_zero(buffer->block.size, offset)));
	return word;
}

int shadow_check(struct round *round, const struct shadow_buffer *buffer, struct range range, struct check_label label)
{
	struct view view = { &buffer->block, range.offset, range.length, CL_MAP_READ, NULL };
	int r = queues_wait(round->queues);
	if (r == 0)
		r = view_open(round->queues, &view);
	if (r != 0)
		return r;
	struct failure failure;
	const bool is_wrong = find_last_wrong_byte(round, buffer, range, view.bytes, label, &failure);
	r = view_close(round->queues, &view);
	if (!is_wrong)
		return r;

	if (failure.category == CLASS_MISCOMPARE)
		diagnose_and_report(round,
				    &(struct diagnosis_request){ &buffer->block, shadow_word, .model = (void *)buffer },
				    &failure);
	else
		round_report_once(round, &failure);
	return round->queues->context->broken ? -EIO : r;
}

int shadow_end_trial(struct round *round, struct shadow_buffer *buffers, size_t count, struct check_label label)
{
	int r = 0;
	for (size_t i = 0; i < count && r == 0; i++)
		r = shadow_check(round, &buffers[i], shadow_whole(&buffers[i]), label);
	for (size_t i = 0; i < count && r == 0 && round->has_reported; i++)
		r = shadow_rewrite(round, &buffers[i]);
	round->has_reported = false;
	return r;
}
