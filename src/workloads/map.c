#include <errno.h>

#include "workloads/mirror.h"
#include "workloads/workload.h"

enum {
	TURNS = 8,
	MOST_WINDOWS = 4,
};

struct window {
	struct range range;
	cl_map_flags use;
	ticket pending; /* the map, if it did not block */
};

/* The whole block, or a range in each of some equal parts of it, which may touch but never overlap. */
static uint32_t choose_windows(struct dice *dice, uint64_t size, struct window *windows)
{
	static const cl_map_flags uses[] = { CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE,
					     CL_MAP_WRITE_INVALIDATE_REGION };
	const uint32_t count = (uint32_t)smaller(size, 1 + dice_below(dice, MOST_WINDOWS));
	for (uint32_t i = 0; i < count; i++) {
		const struct range part = { size * i / count, size * (i + 1) / count - size * i / count };
		windows[i] = (struct window){ .range = dice_one_in(dice, 3) ? part : dice_range(dice, part) };
		windows[i].use = uses[dice_below(dice, COUNT_OF(uses))];
	}
	return count;
}

static void use_window(struct round *round, struct mirror *mirror, const struct window *window)
{
	uint8_t *bytes = mirror->block.pointer + window->range.offset;
	if (window->use != CL_MAP_WRITE_INVALIDATE_REGION)
		mirror_compare(round, mirror, window->range, bytes,
			       (struct suspicion){ CLASS_MISCOMPARE, "window", "through a map after a kernel" });
	if (window->use != CL_MAP_READ)
		mirror_write(round, mirror, window->range, bytes);
}

static int verify_what_will_be_discarded(struct round *round, const struct mirror *mirror, const struct window *windows,
					 uint32_t count)
{
	int r = 0;
	for (uint32_t i = 0; i < count && r == 0; i++)
		if (windows[i].use == CL_MAP_WRITE_INVALIDATE_REGION)
			r = mirror_check(
				round, mirror, windows[i].range,
				(struct suspicion){ CLASS_MISCOMPARE, "window", "before an invalidating map" });
	return r;
}

static int map_windows(struct round *round, struct mirror *mirror)
{
	struct lane *lane = round->lane;
	struct window windows[MOST_WINDOWS];
	const uint32_t count = choose_windows(&round->dice, mirror->block.size, windows);
	if (verify_what_will_be_discarded(round, mirror, windows, count) < 0)
		return -EIO;

	for (struct window *window = windows; window < windows + count; window++) {
		const bool blocking = dice_one_in(&round->dice, 2);
		if (block_map(lane, (struct place){ &mirror->block, window->range.offset }, window->range.length,
			      window->use, blocking) < 0)
			return -EIO;
		window->pending = blocking ? 0 : lane_last(lane);
		if (blocking)
			use_window(round, mirror, window);
	}
	const uint64_t first = dice_below(&round->dice, count);
	for (uint32_t i = 0; i < count; i++) {
		const struct window *window = &windows[(first + i) % count];
		if (lane_await(lane, window->pending) < 0)
			return -EIO;
		if (window->pending)
			use_window(round, mirror, window);
		if (block_unmap(lane, (struct place){ &mirror->block, window->range.offset }) < 0)
			return -EIO;
	}
	round->tally.operations += 2 * (uint64_t)count;
	return 0;
}

/* To either side. Contents that may be dropped on the way are verified first and written afterwards. */
static int migrate(struct round *round, struct mirror *mirror)
{
	struct dice *dice = &round->dice;
	const struct range whole = mirror_whole(mirror);
	const bool drops_contents = dice_one_in(dice, 4);
	const struct range range = drops_contents || dice_one_in(dice, 2) ? whole : dice_range(dice, whole);
	const cl_mem_migration_flags flags = (dice_one_in(dice, 2) ? CL_MIGRATE_MEM_OBJECT_HOST : 0) |
					     (drops_contents ? CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED : 0);
	if (drops_contents && mirror_check(round, mirror, whole,
					   (struct suspicion){ CLASS_MISCOMPARE, "window", "before a migration" }) < 0)
		return -EIO;
	round->tally.operations++;
	const int r = block_migrate(round->lane, (struct place){ &mirror->block, range.offset }, range.length, flags);
	return r == 0 && drops_contents ? mirror_rewrite(round, mirror) : r;
}

/* The kernel reads what the host wrote and writes what the host reads next, so one comparison tests both ways. */
static int map_round(struct round *round)
{
	struct dice *dice = &round->dice;
	const bool is_large = round->number % 16 == 15;
	const uint64_t room = mirror_reserve(round, 1, is_large ? 16 * MIB + 1 : 256 * KIB + 1);
	struct mirror mirror;
	int r = mirror_create(round, &mirror, round->kind,
			      is_large ? dice_large_size(dice, room) : dice_size(dice, room));
	for (uint32_t turn = 0; turn < (is_large ? 2 : TURNS) && r == 0; turn++) {
		r = mirror_stir_whole(round, &mirror, 0);
		if (r == 0 && memory_kind_can(round->kind, CAN_MIGRATE) && dice_one_in(dice, 3))
			r = migrate(round, &mirror);
		if (r == 0)
			r = map_windows(round, &mirror);
	}
	if (r == 0)
		r = mirror_stir_whole(round, &mirror, 0);
	return mirrors_finish(round, &mirror, 1, r);
}

const struct workload workload_map = {
	.name = "map",
	.summary = "Map whole and partial ranges in every way, and migrate: each side sees all that the other wrote",
	.needs = CAN_BE_SHARED | CAN_BE_MAPPED,
	.kernels = { mirror_kernels },
	.run = map_round,
};
