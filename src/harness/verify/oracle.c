#include "harness/verify/oracle.h"

#include <assert.h>
#include <inttypes.h>

#include "base/text.h"
#include "harness/verify/diagnose.h"
#include "opencl/trace/trace.h"
#include "opencl/view.h"

enum {
	SAMPLE_BYTES = 4096
};

static const char header_text[] = {
#include "kernels/image.h.inc"
	0
};

static const char body_text[] = {
#include "kernels/image.cl.inc"
	0
};

static const struct program_source program = { .header = header_text, .body = body_text };
static const struct kernel_source write_kernel = { .program = &program, "image_write", sizeof(struct image_job) };
static const struct kernel_source check_kernel = { .program = &program, "image_check", sizeof(struct image_job) };
const struct kernel_source *const oracle_kernels[] = { &write_kernel, &check_kernel, NULL };

static_assert((2 * MAX_OVERLAYS + 2) * sizeof(struct span) <= QUEUES_TABLE_BYTES, "the spans fit the table");

/* An image as host and device read it. */
struct model {
	const struct span *spans;
	struct image_job job;
	uint32_t cursor;
};

static struct model build_model(struct queues *queues, const struct block *block, const struct image *image,
				uint32_t overlay_count)
{
	struct span *spans = (struct span *)queues->table;
	uint32_t count = 0;
	spans[count++] = (struct span){ .key = image->key };
	for (uint32_t i = 0; i < overlay_count; i++) {
		const struct overlay *overlay = &image->overlays[i];
		spans[count++] = overlay->span;
		spans[count++] = (struct span){ .begin = overlay->span.begin + overlay->length, .key = image->key };
	}
	spans[count] = (struct span){ .begin = ALL_ONES };
	return (struct model){ .spans = spans,
			       .job = { block->size, count, image->canary_offset, image->canary_mask } };
}

static uint64_t model_word(void *context, uint64_t offset)
{
	struct model *model = context;
	if (model->spans[model->cursor].begin > offset)
		model->cursor = span_search(model->spans, (uint32_t)model->job.span_count, offset);
	return image_word(model->spans, &model->cursor, offset) ^ image_canary_in_word(model->job, offset);
}

static int run_image_kernel(struct queues *queues, const struct kernel_source *kernel, const struct block *block,
			    struct image_job job)
{
	const size_t table_bytes = (job.span_count + 1) * sizeof(struct span);
	int r = kernel_send_table(queues, table_bytes);
	if (r == 0)
		r = kernel_launch(queues, kernel, block, &job,
				  kernel_tiles(block->size, IMAGE_TILE_WORDS * sizeof(uint64_t)));
	if (r < 0)
		return r;
	trace_launch_uses(DATA_PARAMETER, kernel == &write_kernel ? TRACE_OVERWRITES : TRACE_READS, 0, job.size);
	trace_launch_uses(TABLE_PARAMETER, TRACE_READS, 0, table_bytes);
	return kernel_collect(queues);
}

struct image oracle_background(struct rng *rng, uint64_t canary_offset)
{
	struct image image = { .key = rng_next(rng), .canary_offset = canary_offset };
	image.canary_mask = (uint8_t)(1U << rng_below(rng, 8));
	return image;
}

static int write_on_host(struct queues *queues, const struct block *block, struct model *model)
{
	struct view view = { block, 0, block->size, CL_MAP_WRITE_INVALIDATE_REGION, NULL };
	const int r = view_open(queues, &view);
	if (r < 0)
		return r;
	for (uint64_t offset = 0; offset < block->size; offset += 8) {
		const uint64_t word = model_word(model, offset);
		if (block->size - offset >= sizeof word)
			memcpy(view.bytes + offset, &word, sizeof word);
		else
			memcpy(view.bytes + offset, &word, block->size - offset);
		if (offset % MIB == 0)
			activity_tick(queues->activity);
	}
	return view_close(queues, &view);
}

int oracle_write_background(struct round *round, const struct block *block, const void *image)
{
	struct model model = build_model(round->queues, block, image, 0);
	const int r = block_can(block, CAN_KERNELS_WRITE)
			      ? run_image_kernel(round->queues, &write_kernel, block, model.job)
			      : write_on_host(round->queues, block, &model);
	round->tally.bytes_moved += r == 0 ? block->size : 0;
	return r;
}

int oracle_create(struct round *round, struct block *block, const struct image *image)
{
	return round_obtain(round, block, oracle_write_background, image);
}

void overlay_choose_pattern(struct rng *rng, struct overlay *fill, const struct image *image)
{
	do
		fill->span.key = rng_next(rng);
	while (!overlay_edges_show(fill, image));
}

int overlay_fill(struct round *round, const struct block *block, const struct overlay *fill)
{
	uint64_t pattern[WIDEST_ALIGNMENT / 8];
	for (size_t i = 0; i < round_up(fill->span.period, 8) / 8; i++)
		pattern[i] = span_word(fill->span, 8 * i);
	round->tally.operations++;
	round->tally.bytes_moved += fill->length;
	return block_fill(round->queues, (struct place){ block, fill->span.begin }, fill->length, pattern,
			  fill->span.period);
}

/* The overlay that holds the offset, else the nearest. */
static const struct overlay *nearest_overlay(const struct image *image, uint64_t offset, uint64_t *distance)
{
	const struct overlay *nearest = NULL;
	for (uint32_t i = 0; i < image->overlay_count; i++) {
		const struct overlay *overlay = &image->overlays[i];
		const uint64_t last = overlay->span.begin + overlay->length - 1;
		const uint64_t gap =
			larger(subtract_or_zero(overlay->span.begin, offset), subtract_or_zero(offset, last));
		if (!nearest || gap < *distance) {
			nearest = overlay;
			*distance = gap;
		}
	}
	return nearest;
}

/* A program that reads one word itself needs neither the checking kernel nor the other commands on the block. */
static void trace_first_wrong_word(struct round *round, const struct block *block, struct mismatch first)
{
	const uint64_t length = smaller(sizeof first.actual, block->size - first.offset);
	uint64_t word = 0;
	if (trace_is_on() && block_read(round->queues, (struct place){ block, first.offset }, length, &word) == 0)
		trace_expect(&word, &first.expected, &word, length);
}

/* `check` overrides the name that the place would give. Only a block whose commands are all over is diagnosed. */
static void report(struct round *round, const struct block *block, const struct image *image,
		   const struct findings *findings, const char *check, bool is_settled)
{
	if (findings->wrong_words == 0)
		return;
	uint64_t distance = 0;
	const struct overlay *overlay = nearest_overlay(image, findings_offset(findings), &distance);
	const char *near_overlay = distance ? "guard" : "range";
	const char *by_place = overlay ? near_overlay : "contents";
	struct failure failure = findings_describe(round, block, findings, check ? check : by_place);
	if (overlay) {
		TEXT_APPEND(failure.message, "; that is %s a %s of %" PRIu64 " bytes at 0x%" PRIx64,
			    distance ? "outside" : "within", image->command, overlay->length, overlay->span.begin);
		if (overlay->span.period)
			TEXT_APPEND(failure.message, " with a pattern of %" PRIu64, overlay->span.period);
		else
			TEXT_APPEND(failure.message, " from 0x%" PRIx64, overlay->span.begin + overlay->span.shift);
	}
	if (!is_settled) {
		queues_report(round->queues, &failure);
		return;
	}
	struct model model = build_model(round->queues, block, image, image->overlay_count);
	const uint64_t first = findings->first.offset;
	if (first < block->size)
		trace_first_wrong_word(round, block, (struct mismatch){ first, .expected = model_word(&model, first) });
	diagnose_and_report(
		round, &(struct diagnosis_request){ block, model_word, &model, .image = image, findings->wrong_words },
		&failure);
}

static int check_range(struct round *round, const struct image *image, struct host_check check, const char *name,
		       bool is_settled)
{
	struct model model = build_model(round->queues, check.block, image, image->overlay_count);
	struct findings findings;
	check.expected = model_word;
	check.model = &model;
	const int r = findings_from_host(round, &check, &findings);
	if (r == 0)
		report(round, check.block, image, &findings, name, is_settled);
	return r;
}

int oracle_check_on_host(struct round *round, const struct block *block, const struct image *image, uint64_t offset,
			 uint64_t length)
{
	return check_range(round, image, (struct host_check){ .block = block, .offset = offset, .length = length },
			   NULL, false);
}

static int compare_on_device(struct round *round, const struct block *block, struct model *model,
			     struct findings *findings)
{
	struct mismatch canary = { .offset = round_down(model->job.canary_offset, 8) };
	canary.actual = model_word(model, canary.offset);
	const struct image_job without_canary = { .size = block->size, .span_count = model->job.span_count };
	const int r = run_image_kernel(round->queues, &check_kernel, block, without_canary);
	return r < 0 ? r
		     : findings_from_receipt(round, &round->queues->receipts[0],
					     model->job.canary_mask ? &canary : NULL, findings);
}

static int compare_in_place(struct round *round, const struct block *block, struct model *model,
			    struct findings *findings)
{
	struct receipt receipt = { 0 };
	for (uint64_t offset = 0; offset < block->size; offset += 8) {
		const uint64_t expected = model_word(model, offset);
		uint64_t actual = expected;
		if (block->size - offset >= sizeof actual)
			memcpy(&actual, block->pointer + offset, sizeof actual);
		else
			memcpy(&actual, block->pointer + offset, block->size - offset);
		if (actual != expected)
			receipt_note(&receipt, offset, expected, actual);
	}
	const int r = findings_from_receipt(round, &receipt, NULL, findings);
	findings->reader = "the host";
	return r;
}

int oracle_compare(struct round *round, const struct block *block, const struct image *image, struct findings *findings)
{
	struct model model = build_model(round->queues, block, image, image->overlay_count);
	const int r = block_can(block, CAN_KERNELS_READ) ? compare_on_device(round, block, &model, findings)
							 : compare_in_place(round, block, &model, findings);
	if (r < 0)
		return r;
	round->tally.bytes_moved += block->size;
	round->tally.bytes_verified += block->size;
	return 0;
}

void oracle_report(struct round *round, const struct block *block, const struct image *image,
		   const struct findings *findings, const char *check)
{
	report(round, block, image, findings, check, true);
}

/* The range that the host checks too: around the end of a command, if there was one. */
static struct host_check choose_sample(struct round *round, const struct block *block, const struct image *image)
{
	const uint64_t length = round_cap(round, smaller(block->size, SAMPLE_BYTES));
	uint64_t middle = rng_below(&round->rng, block->size);
	if (image->overlay_count) {
		const struct overlay *overlay = &image->overlays[middle % image->overlay_count];
		middle = overlay->span.begin + overlay->length;
	}
	const uint64_t offset = smaller(subtract_or_zero(middle, length / 2), block->size - length);
	return (struct host_check){ .block = block, .offset = offset, .length = length };
}

int oracle_check(struct round *round, const struct block *block, const struct image *image)
{
	const struct host_check sample = choose_sample(round, block, image);
	struct findings findings = { 0 };
	int r = queues_wait(round->queues);
	if (r == 0 && block_can(block, CAN_KERNELS_READ)) {
		r = oracle_compare(round, block, image, &findings);
		if (r == 0 && findings.wrong_words)
			oracle_report(round, block, image, &findings, NULL);
		else if (r == 0)
			r = check_range(round, image, sample, "sample", true);
	} else if (r == 0) {
		r = check_range(round, image, (struct host_check){ .block = block, .length = block->size }, NULL, true);
	}
	if (r == 0 && block_covers_device(block, round->queues->context->target))
		round->pool_covered = larger(round->pool_covered, smaller(block->size, round->reserved));
	return r;
}
