/* One allocation past 2 and 4 GiB, where a driver that keeps an offset or a length in 32 bits goes wrong. */
#include <errno.h>
#include <inttypes.h>

#include "base/text.h"
#include "harness/borrow.h"
#include "harness/verify/findings.h"
#include "harness/verify/oracle.h"
#include "harness/workload.h"
#include "kernels/large.h"
#include "opencl/trace/trace.h"
#include "opencl/view.h"

enum {
	WIDEST_EDGE = 4097,
	END_GUARD = 8192,
	DEVICE_MAXIMUM = 0,
};

#define MAX_WITH_SECOND_BLOCK (6 * GIB + WIDEST_EDGE)
#define MAX_FILL_KNOWN_TO_RETURN (5 * GIB + WIDEST_EDGE)

static const char header_text[] = {
#include "kernels/large.h.inc"
	0
};

static const char body_text[] = {
#include "kernels/large.cl.inc"
	0
};

static const struct program_source program = { .header = header_text, .body = body_text };
static const struct kernel_source stride_kernel = { .program = &program, "stride", sizeof(struct stride) };
static const struct kernel_source *const kernels[] = { &stride_kernel, NULL };

struct large_test {
	struct round *round;
	struct block block;
	struct block second; /* to copy the whole to, in some rounds; otherwise it has no kind */
	struct image image;
	struct overlay overlays[STRIDE_POINTS];
	struct stride points;
};

/*
 * Returns how many there are. The one that crosses both boundaries comes first. The device's largest is too slow for
 * the first minute, but comes early enough for a burn-in of ten, which has a round only every two or three minutes.
 */
static size_t list_sizes(uint64_t room, const struct target *target, uint64_t edge, uint64_t *sizes)
{
	static const uint64_t gibibytes[] = { 5, 1, 6, DEVICE_MAXIMUM, 2, 3, 4 };
	size_t count = 0;
	for (size_t i = 0; i < COUNT_OF(gibibytes); i++) {
		if (gibibytes[i] == DEVICE_MAXIMUM) {
			if (target->max_allocation <= room)
				sizes[count++] = target->max_allocation;
		} else if (gibibytes[i] * GIB + WIDEST_EDGE <= smaller(room, target->max_allocation)) {
			sizes[count++] = gibibytes[i] * GIB + edge;
		}
	}
	return count;
}

static int run_stride(struct large_test *test, uint64_t key_before, uint64_t key_after)
{
	struct round *round = test->round;
	struct findings findings;
	test->points.key_before = key_before;
	test->points.key_after = key_after;
	int r = kernel_run(round->queues, &stride_kernel, &test->block, &test->points,
			   STRIDE_POINTS / round->queues->context->target->group_size);
	if (r == 0)
		r = findings_from_receipt(round, &round->queues->receipts[0], NULL, &findings);
	if (r == 0 && findings.wrong_words) {
		struct failure failure = findings_describe(round, &test->block, &findings, "stride");
		queues_report(round->queues, &failure);
	}
	round->tally.operations++;
	return r;
}

static int copy_points_from_host(struct queues *queues, const struct block *block, const struct stride *points)
{
	int r = 0;
	for (uint64_t point = 0, index = points->first; point < STRIDE_POINTS && r == 0;
	     point++, index += points->stride) {
		const uint64_t word = stream_word(points->key_before, index);
		const struct block source = block_on_host(&word, sizeof word);
		r = block_copy(queues, (struct place){ block, 8 * index }, (struct place){ &source, 0 }, sizeof word,
			       true);
	}
	return r < 0 ? r : queues_wait(queues);
}

/* Through one view of the whole, unless that would take a copy of it, or minutes to unmap. */
static int touch_from_host(struct round *round, const struct block *block, const void *contents)
{
	const struct stride *points = contents;
	struct view view = { block, 0, block->size, CL_MAP_WRITE, NULL };
	if (view_access_path(&view) == ACCESS_BY_COPY ||
	    (view_access_path(&view) == ACCESS_BY_MAP &&
	     context_avoids(round->queues->context, "unmap-reads-over-the-bus")))
		return copy_points_from_host(round->queues, block, points);
	const int r = view_open(round->queues, &view);
	if (r < 0)
		return r;
	for (uint64_t point = 0, index = points->first; point < STRIDE_POINTS; point++, index += points->stride)
		((uint64_t *)view.bytes)[index] = stream_word(points->key_before, index);
	return view_close(round->queues, &view);
}

static int create(struct large_test *test, bool host_first)
{
	struct round *round = test->round;
	if (!host_first)
		return oracle_create(round, &test->block, &test->image);
	test->points.key_before = rng_next(&round->rng);
	int r = round_obtain(round, &test->block, touch_from_host, &test->points);
	if (r == 0)
		r = run_stride(test, test->points.key_before, test->image.key);
	return r < 0 ? r : oracle_write_background(round, &test->block, &test->image);
}

static int check_with(struct large_test *test, const char *command, uint32_t overlay_count)
{
	test->image.command = command;
	test->image.overlays = test->overlays;
	test->image.overlay_count = overlay_count;
	return oracle_check(test->round, &test->block, &test->image);
}

/* Leaves the background as it was. */
static int write_strided(struct large_test *test)
{
	const uint64_t key = rng_next(&test->round->rng);
	for (uint64_t point = 0; point < STRIDE_POINTS; point++)
		test->overlays[point] =
			(struct overlay){ .span = { .begin = 8 * (test->points.first + point * test->points.stride),
						    .key = key },
					  .length = 8 };
	int r = run_stride(test, test->image.key, key);
	if (r == 0)
		r = check_with(test, "strided write", STRIDE_POINTS);
	return r < 0 ? r : run_stride(test, key, test->image.key);
}

static int copy_to_second(struct round *round, const struct block *second, const void *own)
{
	const int r =
		block_copy(round->queues, (struct place){ second, 0 }, (struct place){ own, 0 }, second->size, true);
	return r < 0 ? r : queues_wait(round->queues);
}

/* All of it goes to the second block and comes back over other contents. */
static int copy_out_and_back(struct large_test *test)
{
	struct round *round = test->round;
	if (!test->second.kind)
		return 0;
	const struct place own = { &test->block, 0 };
	const struct place second = { &test->second, 0 };
	const struct image other = oracle_background(&round->rng, 0);
	int r = round_obtain(round, &test->second, copy_to_second, &test->block);
	if (r == 0)
		r = oracle_write_background(round, &test->block, &other);
	if (r == 0)
		r = oracle_check(round, &test->block, &other);
	if (r == 0)
		r = block_copy(round->queues, own, second, test->block.size, false);
	if (r == 0)
		r = check_with(test, NULL, 0);
	block_free(round->queues, &test->second);
	round->tally.operations += 2;
	round->tally.bytes_moved += 4 * test->block.size;
	return r;
}

static int copy_one_half_to_the_other(struct large_test *test)
{
	struct rng *rng = &test->round->rng;
	const uint64_t half = (test->block.size - END_GUARD) / 2;
	const uint64_t length = half - WIDEST_EDGE - rng_below(rng, WIDEST_EDGE);
	const uint64_t lower = rng_size(rng, WIDEST_EDGE);
	const uint64_t upper = 2 * half - length + rng_size(rng, WIDEST_EDGE);
	const bool upwards = rng_one_in(rng, 2);
	const struct place to = { &test->block, upwards ? upper : lower };
	const struct place from = { &test->block, upwards ? lower : upper };
	test->overlays[0] = (struct overlay){
		.span = { .begin = to.offset, .key = test->image.key, .shift = from.offset - to.offset },
		.length = length
	};
	test->round->tally.operations++;
	test->round->tally.bytes_moved += 2 * length;
	const int r = block_copy(test->round->queues, to, from, length, rng_one_in(rng, 2));
	return r < 0 ? r : check_with(test, "copy within the allocation", 1);
}

static int fill_in_pieces(struct large_test *test, const struct overlay *fill)
{
	const uint64_t end = fill->span.begin + fill->length;
	int r = 0;
	for (struct overlay piece = *fill; piece.span.begin < end && r == 0; piece.span.begin += piece.length) {
		piece.length = smaller(end - piece.span.begin, GIB);
		r = overlay_fill(test->round, &test->block, &piece);
	}
	return r;
}

static bool may_hang(const struct context *context, const struct overlay *fill)
{
	return context_avoids(context, "long-fill-hangs") &&
	       (fill->span.period > 1 || fill->length <= UINT32_MAX || fill->length > MAX_FILL_KNOWN_TO_RETURN);
}

/*
 * The known bug writes as many bytes as the low 32 bits of the length say. Only if every byte beyond them still holds
 * what the background and the copy left there is that a warning.
 */
static int check_cut_fill(struct large_test *test, const struct overlay *fill, struct overlay copy)
{
	struct round *round = test->round;
	const uint64_t cut = fill->span.begin + (uint32_t)fill->length;
	const uint64_t copy_end = copy.span.begin + copy.length;
	copy.span.begin = larger(copy.span.begin, cut);
	copy.length = subtract_or_zero(copy_end, copy.span.begin);
	test->overlays[0] = (struct overlay){ fill->span, (uint32_t)fill->length };
	test->overlays[1] = copy;
	const int r = check_with(test, "cut fill or earlier copy", copy.length ? 2 : 1);
	if (r < 0 || round->has_reported)
		return r;
	struct failure failure = round_finding(round, "fill_count");
	TEXT_FORMAT(failure.message,
		    "a fill of %" PRIu64 " bytes wrote only the first %" PRIu32 ": its count was cut to 32 bits",
		    fill->length, (uint32_t)fill->length);
	context_excuse(round->queues->context, "fill-count-cut-to-32-bits", &failure);
	queues_report(round->queues, &failure);
	return 0;
}

/* A fill that may hang the driver goes in pieces. One that may stop short is tried whole, and if need be repeated. */
static int fill_avoiding_quirks(struct large_test *test, const struct overlay *fill, struct overlay copy)
{
	struct round *round = test->round;
	const struct context *context = round->queues->context;
	if (may_hang(context, fill))
		return fill_in_pieces(test, fill);
	int r = overlay_fill(round, &test->block, fill);
	if (r < 0 || fill->length <= UINT32_MAX || !context_avoids(context, "fill-count-cut-to-32-bits"))
		return r;

	const struct place end = { &test->block, fill->span.begin + fill->length - 1 };
	uint8_t last = span_byte(fill->span, end.offset);
	if (queues_wait(round->queues) < 0 || block_read(round->queues, end, 1, &last) < 0)
		return -EIO;
	const uint8_t right = span_byte(fill->span, end.offset);
	if (last == right)
		return 0;
	trace_expect(&last, &right, &last, 1);
	r = check_cut_fill(test, fill, copy);
	return r < 0 ? r : fill_in_pieces(test, fill);
}

/* It covers all that the copy wrote. */
static int fill_nearly_all(struct large_test *test)
{
	struct round *round = test->round;
	const struct overlay copy = test->overlays[0];
	const uint64_t any_period = UINT64_C(1) << rng_below(&round->rng, 8);
	/* Where a wider pattern cannot be tried whole, every other round takes the one that can. */
	const bool takes_bytes = context_avoids(round->queues->context, "long-fill-hangs") &&
				 test->block.size > UINT32_MAX && test->block.size <= MAX_FILL_KNOWN_TO_RETURN &&
				 round->number % 2 == 0;
	const uint64_t period = takes_bytes ? 1 : any_period;
	const uint64_t begin = round_down(smaller(copy.span.begin, rng_size(&round->rng, WIDEST_EDGE)), period);
	const uint64_t end = round_down(test->block.size - 1 - rng_below(&round->rng, WIDEST_ALIGNMENT), period);
	struct overlay fill = { .span = { .begin = begin, .period = period }, .length = end - begin };
	overlay_choose_pattern(&round->rng, &fill, &test->image);
	const int r = fill_avoiding_quirks(test, &fill, copy);
	test->overlays[0] = fill;
	return r < 0 ? r : check_with(test, "fill", 1);
}

static int run_steps(struct large_test *test, bool host_first)
{
	static int (*const steps[])(struct large_test * test) = { copy_out_and_back, copy_one_half_to_the_other,
								  fill_nearly_all };
	struct round *round = test->round;
	int r = create(test, host_first);
	if (r == 0)
		r = write_strided(test);
	for (size_t i = 0; i < COUNT_OF(steps) && r == 0; i++) {
		device_state_rest(round->state, round->queues->activity);
		r = round->state->stopping ? -EBUSY : steps[i](test);
	}
	block_free(round->queues, &test->block);
	return r;
}

/* Kinds are out of step, so that a device with many does not get the largest size on all of them at once. */
static uint64_t count_turn(const struct round *round)
{
	uint64_t turn = round->number;
	for (size_t i = 0; round->state->kinds[i] != round->kind; i++)
		turn++;
	return turn;
}

static int large_round(struct round *round)
{
	struct rng *rng = &round->rng;
	const struct target *target = round->queues->context->target;
	const uint64_t room = round->state->pool.size + borrow_limit(round->state->resident, target);
	uint64_t sizes[8] = { 0 };
	const size_t count = list_sizes(room, target, rng_size(rng, WIDEST_EDGE), sizes);
	const uint64_t choice = count_turn(round) % larger(count, 1);
	const uint64_t size = sizes[choice];
	/* The number of sizes may be even, so the cycle is what lets each size meet each variant. */
	const uint64_t cycle = count_turn(round) / larger(count, 1);

	struct large_test test = { .round = round, .block = { .kind = round->kind, .size = size } };
	test.image = oracle_background(rng, size - 1);
	test.points.stride = (size - END_GUARD) / 8 / STRIDE_POINTS;
	test.points.first = rng_below(rng, test.points.stride);
	/* Only a second block gives a copy past 4 GiB. A short run that repeats its fills has no time for one. */
	const bool copies_early =
		cycle == 0 && size > UINT32_MAX && !context_avoids(round->queues->context, "fill-count-cut-to-32-bits");
	if ((cycle % 3 != 0 || copies_early) && size <= MAX_WITH_SECOND_BLOCK && 2 * size <= room)
		test.second = (struct block){ .kind = cycle % 3 == 1 ? &host_memory : round->kind, .size = size };

	struct borrowed borrowed;
	int r = borrow_memory(round, size + test.second.size, &borrowed);
	if (r == 0)
		r = run_steps(&test, (cycle + choice) % 2);
	return borrow_return(round, &borrowed, r);
}

static const char *budget_skip_reason(uint64_t room, const struct target *target)
{
	uint64_t sizes[8];
	return list_sizes(room, target, 0, sizes) ? NULL : "the budget has no room for an allocation of 1 GiB";
}

const struct workload workload_large = {
	.name = "large",
	.summary = "Write, fill and copy across 2 and 4 GiB in one allocation, up to the device's largest",
	.needs = CAN_BE_SHARED,
	.kernels = { kernels, oracle_kernels },
	.runs_alone = true,
	.is_unsteady = true,
	.budget_skip_reason = budget_skip_reason,
	.run = large_round,
};
