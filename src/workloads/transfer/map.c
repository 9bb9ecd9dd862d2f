#include <errno.h>

#include "harness/verify/shadow_buffer.h"
#include "harness/workload.h"

enum {
	TURNS = 8,
	MAX_WINDOWS = 4,
	MAX_RANGES = 5,
	BUFFER_COUNT = 2, /* the second only takes part in a migration */
};

struct window {
	struct range range;
	cl_map_flags use;
	command_id pending; /* the map, if it did not block */
};

/* The whole block, or a range in each of some equal parts of it, which may touch but never overlap. */
static uint32_t choose_windows(struct rng *rng, uint64_t size, uint32_t most, struct window *windows)
{
	static const cl_map_flags uses[] = { CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE,
					     CL_MAP_WRITE_INVALIDATE_REGION };
	const uint32_t count = (uint32_t)smaller(size, 1 + rng_below(rng, most));
	for (uint32_t i = 0; i < count; i++) {
		const struct range part = { size * i / count, size * (i + 1) / count - size * i / count };
		windows[i] = (struct window){ .range = rng_one_in(rng, 3) ? part : rng_range(rng, part) };
		windows[i].use = uses[rng_below(rng, COUNT_OF(uses))];
	}
	return count;
}

static void use_window(struct round *round, struct shadow_buffer *buffer, const struct window *window)
{
	uint8_t *bytes = buffer->block.pointer + window->range.offset;
	if (window->use != CL_MAP_WRITE_INVALIDATE_REGION)
		shadow_compare(round, buffer, window->range, bytes,
			       (struct check_label){ .check = "window", "through a map after a kernel" });
	if (window->use != CL_MAP_READ)
		shadow_write(round, buffer, window->range, bytes);
}

static int verify_what_will_be_discarded(struct round *round, const struct shadow_buffer *buffer,
					 const struct window *windows, uint32_t count)
{
	int r = 0;
	for (uint32_t i = 0; i < count && r == 0; i++)
		if (windows[i].use == CL_MAP_WRITE_INVALIDATE_REGION)
			r = shadow_check(round, buffer, windows[i].range,
					 (struct check_label){ .check = "window", "before an invalidating map" });
	return r;
}

static int map_windows(struct round *round, struct shadow_buffer *buffer)
{
	struct queues *queues = round->queues;
	struct window windows[MAX_WINDOWS];
	const uint32_t most = block_maps_only_from_base(queues, &buffer->block) ? 1 : MAX_WINDOWS;
	const uint32_t count = choose_windows(&round->rng, buffer->block.size, most, windows);
	if (verify_what_will_be_discarded(round, buffer, windows, count) < 0)
		return -EIO;

	for (struct window *window = windows; window < windows + count; window++) {
		const bool blocking = rng_one_in(&round->rng, 2);
		if (block_map(queues, (struct place){ &buffer->block, window->range.offset }, window->range.length,
			      window->use, blocking) < 0)
			return -EIO;
		window->pending = blocking ? 0 : queues_last(queues);
		if (blocking)
			use_window(round, buffer, window);
	}
	const uint64_t first = rng_below(&round->rng, count);
	for (uint32_t i = 0; i < count; i++) {
		const struct window *window = &windows[(first + i) % count];
		if (queues_await(queues, window->pending) < 0)
			return -EIO;
		if (window->pending)
			use_window(round, buffer, window);
		if (block_unmap(queues, (struct place){ &buffer->block, window->range.offset }) < 0)
			return -EIO;
	}
	round->tally.operations += 2 * (uint64_t)count;
	return 0;
}

/* Each is used after the other has been made, and the second also after the first has ended. */
static int map_overlapping(struct round *round, const struct shadow_buffer *buffer)
{
	struct queues *queues = round->queues;
	const struct check_label label = { .check = "overlap", "through one of two read maps that overlap" };
	if (buffer->block.size < 2 || block_maps_only_from_base(queues, &buffer->block))
		return 0;
	/* So that what was wrong before is not blamed on the overlap. */
	const int r =
		shadow_check(round, buffer, shadow_whole(buffer), (struct check_label){ "contents", "after a kernel" });
	if (r < 0)
		return r;
	/* They begin apart, since an unmap names its map by that address. */
	const struct range second = rng_range(&round->rng, (struct range){ 1, buffer->block.size - 1 });
	struct range first = { .offset = rng_below(&round->rng, second.offset) };
	first.length = second.offset - first.offset + rng_size(&round->rng, buffer->block.size - second.offset);
	const struct range ranges[] = { first, second };
	for (const struct range *range = ranges; range < ranges + COUNT_OF(ranges); range++)
		if (block_map(queues, (struct place){ &buffer->block, range->offset }, range->length, CL_MAP_READ,
			      true) < 0)
			return -EIO;
	for (const struct range *range = ranges; range < ranges + COUNT_OF(ranges); range++) {
		shadow_compare(round, buffer, *range, buffer->block.pointer + range->offset, label);
		if (block_unmap(queues, (struct place){ &buffer->block, range->offset }) < 0 || queues_wait(queues) < 0)
			return -EIO;
	}
	round->tally.operations += 2 * COUNT_OF(ranges);
	return 0;
}

/* Several ranges of two blocks in one command. Some have the size 0, or none has a size: then all their block moves. */
static int migrate_ranges(struct round *round, const struct shadow_buffer buffers[BUFFER_COUNT])
{
	struct rng *rng = &round->rng;
	const void *pointers[MAX_RANGES];
	size_t sizes[MAX_RANGES];
	const uint32_t count = 2 + (uint32_t)rng_below(rng, MAX_RANGES - 1);
	for (uint32_t i = 0; i < count; i++) {
		const struct shadow_buffer *buffer = &buffers[i % BUFFER_COUNT];
		const struct range range = rng_range(rng, shadow_whole(buffer));
		pointers[i] = buffer->block.pointer + range.offset;
		sizes[i] = rng_one_in(rng, 3) ? 0 : range.length;
	}
	const cl_mem_migration_flags flags = rng_one_in(rng, 2) ? CL_MIGRATE_MEM_OBJECT_HOST : 0;
	round->tally.operations++;
	return blocks_migrate(round->queues, pointers, rng_one_in(rng, 4) ? NULL : sizes, count, flags);
}

/* To either side. Contents that may be dropped on the way are verified first and written afterwards. */
static int migrate(struct round *round, struct shadow_buffer *buffer)
{
	struct rng *rng = &round->rng;
	const struct range whole = shadow_whole(buffer);
	const bool drops_contents = rng_one_in(rng, 4);
	const struct range range = drops_contents || rng_one_in(rng, 2) ? whole : rng_range(rng, whole);
	const cl_mem_migration_flags flags = (rng_one_in(rng, 2) ? CL_MIGRATE_MEM_OBJECT_HOST : 0) |
					     (drops_contents ? CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED : 0);
	if (drops_contents &&
	    shadow_check(round, buffer, whole, (struct check_label){ .check = "window", "before a migration" }) < 0)
		return -EIO;
	round->tally.operations++;
	const int r = block_migrate(round->queues, (struct place){ &buffer->block, range.offset }, range.length, flags);
	return r == 0 && drops_contents ? shadow_rewrite(round, buffer) : r;
}

/* The kernel reads what the host wrote and writes what the host reads next, so one comparison tests both ways. */
static int map_round(struct round *round)
{
	struct rng *rng = &round->rng;
	const bool is_large = round->number % 16 == 15;
	const bool migrates = memory_kind_can(round->kind, CAN_MIGRATE);
	const bool migrates_ranges = migrates && !memory_kind_is(round->kind, FAMILY_USM) && round->number % 4 == 1;
	const uint64_t room =
		shadow_reserve(round, migrates_ranges ? BUFFER_COUNT : 1, is_large ? 16 * MIB + 1 : 256 * KIB + 1);
	struct shadow_buffer buffers[BUFFER_COUNT] = { 0 };
	struct shadow_buffer *buffer = buffers;
	int r = shadow_create(round, buffer, round->kind, is_large ? rng_large_size(rng, room) : rng_size(rng, room));
	for (uint32_t turn = 0; turn < (is_large ? 2 : TURNS) && r == 0; turn++) {
		r = shadow_transform_whole(round, buffer, 0);
		if (r == 0 && migrates && rng_one_in(rng, 3))
			r = migrate(round, buffer);
		if (r == 0)
			r = map_windows(round, buffer);
	}
	if (r == 0 && migrates_ranges)
		r = shadow_create(round, &buffers[1], round->kind, rng_size(rng, room));
	if (r == 0)
		r = shadow_transform_whole(round, buffer, 0);
	if (r == 0 && migrates_ranges)
		r = migrate_ranges(round, buffers);
	if (r == 0 && round->number % 4 == 2)
		r = map_overlapping(round, buffer);
	return shadow_finish_all(round, buffers, BUFFER_COUNT, r);
}

const struct workload workload_map = {
	.name = "map",
	.summary = "Map whole and partial ranges in every way, and migrate: each side sees all that the other wrote",
	.needs = CAN_BE_SHARED | CAN_BE_MAPPED,
	.kernels = { shadow_kernels },
	.run = map_round,
};
