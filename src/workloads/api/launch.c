/* One form of launch after another. Each differs from the plainest in one respect, so that a failure names it. */
#include <errno.h>
#include <inttypes.h>

#include "base/text.h"
#include "harness/verify/launch_form.h"
#include "harness/workload.h"
#include "opencl/trace/trace.h"

enum {
	BLOCK_BYTES = 8192,
	MIXED_FORMS = 4,
	/* A wide grid takes a card some milliseconds, and a small processor seconds. */
	WIDE_EVERY = 256,
	WIDE_EVERY_ON_SMALL_DEVICES = 16384,
	FIRST_WIDE_ON_SMALL_DEVICES = 1024,
	SMALL_DEVICE_ITEMS = 8192,
};

enum role {
	TARGET,
	SOURCE,
	ROLE_COUNT,
};

static void report_wrong_answer(struct round *round, const struct receipt *receipt, struct check_label label)
{
	static const char *const functions[QUESTION_COUNT] = { "get_work_dim",   "get_global_size", "get_global_offset",
							       "get_num_groups", "get_local_size",  "get_global_id" };
	const struct mismatch *answer = receipt->entries;
	trace_expect(&receipt->mismatches, &(uint32_t){ 0 }, &receipt->mismatches, sizeof receipt->mismatches);
	struct failure failure = round_finding(round, label.check);
	failure.expected = known(answer->expected);
	failure.actual = known(answer->actual);
	TEXT_FORMAT(failure.message,
		    "%s, %u work-item%s had been told a wrong grid; for dimension %" PRIu64 ", %s gave 0x%" PRIx64
		    ", not 0x%" PRIx64,
		    label.occasion, receipt->mismatches, text_plural(receipt->mismatches), answer->offset % 3,
		    functions[answer->offset / 3 % QUESTION_COUNT], answer->actual, answer->expected);
	round_report_once(round, &failure);
}

static void report_refusal(struct round *round, enum shape shape)
{
	struct failure failure = round_finding(round, "refused");
	TEXT_FORMAT(failure.message, "a launch %s was refused as invalid", shape_words(shape));
	queues_report(round->queues, &failure);
}

static int try_form(struct round *round, struct shadow_buffer *buffers, struct launch_form form, const char *check)
{
	static const struct receipt blank;
	struct queues *queues = round->queues;
	struct rng *rng = &round->rng;
	if (!launch_form_is_possible(queues, form, buffers[TARGET].block.kind, buffers[SOURCE].block.kind))
		return 0;
	/* At least a byte for each work-item, so that none can go missing. */
	const struct grid grid = shape_grid(form.shape, 0);
	const uint64_t workers = larger(grid_workers(&grid), 1);
	struct transform job = { .length = smaller(workers + rng_below(rng, 2 * workers), BLOCK_BYTES) };
	job.offset = rng_below(rng, BLOCK_BYTES - job.length + 1);
	job.source_offset = rng_below(rng, BLOCK_BYTES - job.length + 1);
	/* So that the object is released while its launch is in flight. */
	job.delay = form.object == OBJECT_NEW ? SLOW_KERNEL_DELAY : 0;

	struct receipt *receipt = queues->receipts;
	int r = QUEUES_ENQUEUE(queues, 0, clEnqueueWriteBuffer, queues->receipt_buffer, CL_FALSE, 0, sizeof blank,
			       &blank);
	if (r == 0)
		r = launch_form_transform(round, form, &buffers[TARGET], &buffers[SOURCE], job, queues->receipt_buffer);
	if (r == -EAGAIN)
		report_refusal(round, form.shape);
	if (r == -EIO ||
	    QUEUES_ENQUEUE(queues, 0, clEnqueueReadBuffer, queues->receipt_buffer, CL_FALSE, 0, sizeof *receipt,
			   receipt) < 0 ||
	    queues_wait(queues) < 0)
		return -EIO;

	char occasion[SENTENCE_SIZE] = "after a launch ";
	launch_form_describe(form, occasion, sizeof occasion);
	const struct check_label label = { check, occasion };
	if (receipt->mismatches)
		report_wrong_answer(round, receipt, label);
	return shadow_end_trial(round, &buffers[TARGET], 1, label);
}

static int try_shape(struct round *round, struct shadow_buffer *buffers, enum shape shape)
{
	return try_form(round, buffers, (struct launch_form){ .shape = shape }, shape_check(shape));
}

/* A card meets both wide shapes in its first rounds. A small device gets to them only in a long run. */
static int try_wide_shape_now_and_then(struct round *round, struct shadow_buffer *buffers)
{
	const struct target *target = round->queues->context->target;
	const bool is_small = (uint64_t)target->compute_units * target->group_size < SMALL_DEVICE_ITEMS;
	const uint64_t place = is_small ? (round->number - FIRST_WIDE_ON_SMALL_DEVICES) % WIDE_EVERY_ON_SMALL_DEVICES
					: round->number % WIDE_EVERY;
	if (place > SHAPE_WIDE_SPACE - SHAPE_WIDE_LINE)
		return 0;
	const enum shape shape = SHAPE_WIDE_LINE + place;
	const struct grid grid = shape_grid(shape, 0);
	/* It gets as long before it counts as hung as a command on so many bytes. */
	round->queues->activity->bulk_bytes = grid_items(&grid);
	const int r = try_shape(round, buffers, shape);
	round->queues->activity->bulk_bytes = round->reserved;
	return r;
}

static int try_forms(struct round *round, struct shadow_buffer *buffers)
{
	struct rng *rng = &round->rng;
	int r = 0;
	for (enum shape shape = 0; !shape_is_wide(shape) && r == 0; shape++)
		r = try_shape(round, buffers, shape);
	if (r == 0)
		r = try_wide_shape_now_and_then(round, buffers);
	for (enum object_form object = OBJECT_NEW; object < OBJECT_FORM_COUNT && r == 0; object++)
		r = try_form(round, buffers, (struct launch_form){ .object = object }, object_form_check(object));
	for (enum reach reach = REACH_TARGET_LISTED_FIRST; reach < REACH_COUNT && r == 0; reach++)
		r = try_form(round, buffers, (struct launch_form){ .object = OBJECT_NEW, .reach = reach }, "lists");
	if (r == 0)
		r = try_form(round, buffers,
			     (struct launch_form){ .object = OBJECT_CLONE, .reach = REACH_TARGET_LISTED_FIRST },
			     "clone");
	for (uint32_t i = 0; i < MIXED_FORMS && r == 0; i++)
		r = try_form(round, buffers, rng_launch_form(rng), "mixed");
	return r;
}

/* In every other round it is USM for SVM and the other way round, if the plan has such a kind. */
static const struct memory_kind *choose_source_kind(struct round *round)
{
	const struct device_state *state = round->state;
	const uint64_t first = rng_below(&round->rng, state->kind_count);
	for (size_t i = 0; i < state->kind_count && round->number % 2; i++) {
		const struct memory_kind *kind = state->kinds[(first + i) % state->kind_count];
		if (memory_kind_can(kind, CAN_BE_SHARED) && !memory_kind_is(kind, FAMILY_MALLOC) &&
		    memory_kind_is(kind, FAMILY_USM) != memory_kind_is(round->kind, FAMILY_USM))
			return kind;
	}
	return round->kind;
}

static int launch_round(struct round *round)
{
	struct shadow_buffer buffers[ROLE_COUNT] = { 0 };
	round_reserve(round, UINT64_C(2) * ROLE_COUNT * BLOCK_BYTES);
	int r = shadow_create(round, &buffers[TARGET], round->kind, BLOCK_BYTES);
	if (r == 0)
		r = shadow_create(round, &buffers[SOURCE], choose_source_kind(round), BLOCK_BYTES);
	if (r == 0)
		r = try_forms(round, buffers);
	return shadow_finish_all(round, buffers, ROLE_COUNT, r);
}

const struct workload workload_launch = {
	.name = "launch",
	.summary =
		"Launch a kernel in every shape of grid, from every sort of kernel object, and with lists of pointers",
	.needs = CAN_BE_SHARED,
	.min_pool = SHADOW_MIN_POOL,
	.kernels = { launch_form_kernels, other_program_kernels },
	.is_unsteady = true,
	.run = launch_round,
};
