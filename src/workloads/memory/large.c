/* One allocation past 2 and 4 GiB, where a driver that keeps an offset or a length in 32 bits goes wrong. */
#include <errno.h>
#include <inttypes.h>

#include "base/text.h"
#include "harness/borrow.h"
#include "harness/verify/findings.h"
#include "harness/verify/oracle.h"
#include "harness/workload.h"
#include "kernels/large.h"
#include "opencl/view.h"

enum {
	WIDEST_EDGE = 4097,
	END_GUARD = 8192,
};

#define MAX_WITH_TWIN (6 * GIB + WIDEST_EDGE)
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

struct giant {
	struct round *round;
	struct block block;
	struct block twin; /* has a kind only in some rounds */
	struct image image;
	struct overlay overlays[STRIDE_POINTS];
	struct stride points;
};

/* The one that crosses both boundaries comes first. Returns how many there are. */
static size_t list_sizes(uint64_t room, const struct target *target, uint64_t edge, uint64_t *sizes)
{
	static const uint64_t gibibytes[] = { 5, 1, 6, 2, 3, 4 };
	size_t count = 0;
	for (size_t i = 0; i < COUNT_OF(gibibytes); i++)
		if (gibibytes[i] * GIB + WIDEST_EDGE <= smaller(room, target->max_allocation))
			sizes[count++] = gibibytes[i] * GIB + edge;
	if (target->max_allocation <= room)
		sizes[count++] = target->max_allocation;
	return count;
}

static int run_stride(struct giant *giant, uint64_t key_before, uint64_t key_after)
{
	struct round *round = giant->round;
	struct findings findings;
	giant->points.key_before = key_before;
	giant->points.key_after = key_after;
	int r = kernel_run(round->queues, &stride_kernel, &giant->block, &giant->points,
			   STRIDE_POINTS / round->queues->context->target->group_size);
	if (r == 0)
		r = findings_from_receipt(round, &round->queues->receipts[0], NULL, &findings);
	if (r == 0 && findings.wrong_words) {
		struct failure failure = findings_describe(round, &giant->block, &findings, "stride");
		queues_report(round->queues, &failure);
	}
	round->tally.operations++;
	return r;
}

/* Through one view of the whole, unless that would take a copy of it. */
static int touch_from_host(struct round *round, const struct block *block, const void *contents)
{
	const struct stride *points = contents;
	struct view view = { block, 0, block->size, CL_MAP_WRITE, NULL };
	const bool singly = view_way(&view) == WAY_COPY;
	int r = singly ? 0 : view_open(round->queues, &view);
	for (uint64_t point = 0, index = points->first; point < STRIDE_POINTS && r == 0;
	     point++, index += points->stride) {
		if (singly) {
			view = (struct view){ block, index * 8, 8, CL_MAP_WRITE_INVALIDATE_REGION, NULL };
			r = view_open(round->queues, &view);
		}
		if (r == 0)
			*(uint64_t *)(view.bytes + (index * 8 - view.offset)) = stream_word(points->key_before, index);
		if (r == 0 && singly)
			r = view_close(round->queues, &view);
	}
	return r == 0 && !singly ? view_close(round->queues, &view) : r;
}

static int create(struct giant *giant, bool host_first)
{
	struct round *round = giant->round;
	if (!host_first)
		return oracle_create(round, &giant->block, &giant->image);
	giant->points.key_before = rng_next(&round->rng);
	int r = round_obtain(round, &giant->block, touch_from_host, &giant->points);
	if (r == 0)
		r = run_stride(giant, giant->points.key_before, giant->image.key);
	return r < 0 ? r : oracle_paint(round, &giant->block, &giant->image);
}

static int check_with(struct giant *giant, const char *command, uint32_t overlay_count)
{
	giant->image.command = command;
	giant->image.overlays = giant->overlays;
	giant->image.overlay_count = overlay_count;
	return oracle_check(giant->round, &giant->block, &giant->image);
}

/* Leaves the background as it was. */
static int write_strided(struct giant *giant)
{
	const uint64_t key = rng_next(&giant->round->rng);
	for (uint64_t point = 0; point < STRIDE_POINTS; point++)
		giant->overlays[point] =
			(struct overlay){ .span = { .begin = 8 * (giant->points.first + point * giant->points.stride),
						    .key = key },
					  .length = 8 };
	int r = run_stride(giant, giant->image.key, key);
	if (r == 0)
		r = check_with(giant, "strided write", STRIDE_POINTS);
	return r < 0 ? r : run_stride(giant, key, giant->image.key);
}

static int copy_to_twin(struct round *round, const struct block *twin, const void *own)
{
	const int r = block_copy(round->queues, (struct place){ twin, 0 }, (struct place){ own, 0 }, twin->size, true);
	return r < 0 ? r : queues_wait(round->queues);
}

/* All of it goes to the twin and comes back over other contents. */
static int copy_to_twin_and_back(struct giant *giant)
{
	struct round *round = giant->round;
	if (!giant->twin.kind)
		return 0;
	const struct place own = { &giant->block, 0 };
	const struct place twin = { &giant->twin, 0 };
	const struct image other = oracle_background(&round->rng, 0);
	int r = round_obtain(round, &giant->twin, copy_to_twin, &giant->block);
	if (r == 0)
		r = oracle_paint(round, &giant->block, &other);
	if (r == 0)
		r = oracle_check(round, &giant->block, &other);
	if (r == 0)
		r = block_copy(round->queues, own, twin, giant->block.size, false);
	if (r == 0)
		r = check_with(giant, NULL, 0);
	block_free(round->queues, &giant->twin);
	round->tally.operations += 2;
	round->tally.bytes_moved += 4 * giant->block.size;
	return r;
}

static int copy_one_half_to_the_other(struct giant *giant)
{
	struct rng *rng = &giant->round->rng;
	const uint64_t half = (giant->block.size - END_GUARD) / 2;
	const uint64_t length = half - WIDEST_EDGE - rng_below(rng, WIDEST_EDGE);
	const uint64_t lower = rng_size(rng, WIDEST_EDGE);
	const uint64_t upper = 2 * half - length + rng_size(rng, WIDEST_EDGE);
	const bool upwards = rng_one_in(rng, 2);
	const struct place to = { &giant->block, upwards ? upper : lower };
	const struct place from = { &giant->block, upwards ? lower : upper };
	giant->overlays[0] = (struct overlay){
		.span = { .begin = to.offset, .key = giant->image.key, .shift = from.offset - to.offset },
		.length = length
	};
	giant->round->tally.operations++;
	giant->round->tally.bytes_moved += 2 * length;
	const int r = block_copy(giant->round->queues, to, from, length, rng_one_in(rng, 2));
	return r < 0 ? r : check_with(giant, "copy within the allocation", 1);
}

static int fill_in_pieces(struct giant *giant, const struct overlay *fill)
{
	const uint64_t end = fill->span.begin + fill->length;
	int r = 0;
	for (struct overlay piece = *fill; piece.span.begin < end && r == 0; piece.span.begin += piece.length) {
		piece.length = smaller(end - piece.span.begin, GIB);
		r = overlay_fill(giant->round, &giant->block, &piece);
	}
	return r;
}

/*
 * For a driver whose longest fills are known to stop short or, with wider patterns, never to return. It gets a whole
 * fill only of single bytes and a length known to return, is told if that stopped short, and gets the fill in pieces.
 */
static int fill_round_known_bugs(struct giant *giant, const struct overlay *fill)
{
	struct round *round = giant->round;
	if (fill->span.period > 1 || fill->length <= UINT32_MAX || fill->length > MAX_FILL_KNOWN_TO_RETURN)
		return fill_in_pieces(giant, fill);
	const struct place end = { &giant->block, fill->span.begin + fill->length - 1 };
	uint8_t last = (uint8_t)~span_byte(fill->span, end.offset);
	if (overlay_fill(round, &giant->block, fill) < 0 || queues_wait(round->queues) < 0 ||
	    block_read(round->queues, end, 1, &last) < 0)
		return -EIO;
	if (last == span_byte(fill->span, end.offset))
		return 0;
	struct failure failure = round_finding(round, "fill_count");
	TEXT_FORMAT(failure.message, "a fill of %" PRIu64 " bytes, more than 32 bits count, left its end unwritten",
		    fill->length);
	queues_report(round->queues, &failure);
	return fill_in_pieces(giant, fill);
}

/* It covers all that the copy wrote. */
static int fill_nearly_all(struct giant *giant)
{
	struct rng *rng = &giant->round->rng;
	const uint64_t period = UINT64_C(1) << rng_below(rng, 8);
	const uint64_t begin = round_down(smaller(giant->overlays[0].span.begin, rng_size(rng, WIDEST_EDGE)), period);
	const uint64_t end = round_down(giant->block.size - 1 - rng_below(rng, WIDEST_ALIGNMENT), period);
	giant->overlays[0] = (struct overlay){ .span = { .begin = begin, .period = period }, .length = end - begin };
	overlay_choose_pattern(rng, giant->overlays, &giant->image);
	const int r = giant->round->queues->context->avoids_known_bugs
			      ? fill_round_known_bugs(giant, giant->overlays)
			      : overlay_fill(giant->round, &giant->block, giant->overlays);
	return r < 0 ? r : check_with(giant, "fill", 1);
}

static int exercise(struct giant *giant, bool host_first)
{
	static int (*const steps[])(struct giant * giant) = { copy_to_twin_and_back, copy_one_half_to_the_other,
							      fill_nearly_all };
	struct round *round = giant->round;
	int r = create(giant, host_first);
	if (r == 0)
		r = write_strided(giant);
	for (size_t i = 0; i < COUNT_OF(steps) && r == 0; i++) {
		device_state_rest(round->state, round->queues->activity);
		r = round->state->stopping ? -EBUSY : steps[i](giant);
	}
	block_free(round->queues, &giant->block);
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
	const uint64_t size = sizes[count_turn(round) % larger(count, 1)];
	/* The number of sizes may be even, so the lap is what lets each size meet each way. */
	const uint64_t lap = count_turn(round) / larger(count, 1);

	struct giant giant = { .round = round, .block = { .kind = round->kind, .size = size } };
	giant.image = oracle_background(rng, size - 1);
	giant.points.stride = (size - END_GUARD) / 8 / STRIDE_POINTS;
	giant.points.first = rng_below(rng, giant.points.stride);
	/* Only a twin takes a copy past 4 GiB. With known bugs to avoid, a minute's run has no time for one. */
	const bool is_early_twin = lap == 0 && size > UINT32_MAX && !round->queues->context->avoids_known_bugs;
	if ((lap % 3 != 0 || is_early_twin) && size <= MAX_WITH_TWIN && 2 * size <= room)
		giant.twin = (struct block){ .kind = lap % 3 == 1 ? &host_memory : round->kind, .size = size };

	struct borrowed borrowed;
	int r = borrow_memory(round, size + giant.twin.size, &borrowed);
	if (r == 0)
		r = exercise(&giant, (lap + count_turn(round) % larger(count, 1)) % 2);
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
