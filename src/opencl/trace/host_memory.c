#include "opencl/trace/host_memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/heap.h"
#include "kernels/pattern.h"
#include "opencl/trace/trace.h"

#define MAX_LITERAL (32 * MIB)
#define MAX_VIEW (32 * MIB)
#define PAGE 4096

enum {
	MIN_RUN = 64, /* in bytes: a shorter one is not worth a statement of its own */
	WORD = sizeof(uint64_t),
};

/* It lies within its page as the original did, which keeps its alignment. */
static uint32_t add_host_object(uint64_t address, uint64_t size)
{
	char release[64];
	snprintf(release, sizeof release, "host_free($, %" PRIu64 ");", size);
	const uint32_t object = object_add((struct declaration){ "host", "byte *$", release, .bytes = size });
	struct step_text step = { 0 };
	buffer_add(&step.before, "`%u = host_alloc(%" PRIu64 ", %" PRIu64 ");", object, size, address % PAGE);
	step_write(&step);
	return object;
}

struct region *host_memory_find(uint64_t address, uint64_t size)
{
	struct region *region = region_find(REGION_BLOCK, address, size);
	return region ? region : region_find(REGION_SCRATCH, address, size);
}

void host_memory_access(struct step_text *step, enum trace_token token, const struct region *region, uint64_t address,
			uint64_t size)
{
	step_access(step, token, region_extent(region, address, size));
	const struct region *map = region->type == REGION_BLOCK ? region_find(REGION_MAP, address, size) : NULL;
	if (map)
		step_token(step, TOKEN_USES, map->object);
}

static uint64_t load_word(const uint8_t *bytes)
{
	uint64_t word = 0;
	memcpy(&word, bytes, sizeof word);
	return word;
}

/* Of an odd number, modulo 2^64. Each step doubles the bits that are right. */
static uint64_t inverse_of(uint64_t factor)
{
	uint64_t inverse = factor;
	for (uint32_t i = 0; i < 5; i++)
		inverse *= 2 - factor * inverse;
	return inverse;
}

/* The key from which stream_word() gives this word at place 0. Most of our data is such a stream. */
static uint64_t key_of(uint64_t word)
{
	word = (word ^ word >> 32) * inverse_of(STREAM_MIX);
	return (word ^ word >> 32) * inverse_of(STREAM_SPREAD);
}

/* Bytes that need not be listed, since the program can make them. */
struct run {
	uint64_t length;
	bool is_stream;
	uint64_t key;
};

static struct run find_run(const uint8_t *bytes, uint64_t size)
{
	if (size < MIN_RUN)
		return (struct run){ 0 };
	const uint64_t first = load_word(bytes);
	const bool is_stream = first != bytes[0] * (ALL_ONES / UINT8_MAX) || first != load_word(bytes + WORD);
	struct run run = { 0, is_stream, is_stream ? key_of(first) : bytes[0] };
	for (; run.length < size; run.length += WORD) {
		const uint64_t word = is_stream ? stream_word(run.key, run.length / WORD) : first;
		if (size - run.length >= WORD ? load_word(bytes + run.length) != word
					      : memcmp(bytes + run.length, &word, size - run.length) != 0)
			break;
	}
	run.length = run.length < MIN_RUN ? 0 : smaller(run.length, size);
	return run;
}

static void write_run(const struct region *region, uint64_t address, struct run run)
{
	struct step_text step = { 0 };
	host_memory_access(&step, TOKEN_OVERWRITES, region, address, run.length);
	buffer_add(&step.before, run.is_stream ? "noise(" : "memset(");
	region_write_pointer(&step.before, region, address);
	buffer_add(&step.before, ", 0x%" PRIx64 ", %" PRIu64 ");", run.key, run.length);
	step_write(&step);
}

static bool has_pointers(const uint8_t *bytes, uint64_t size)
{
	for (uint64_t done = 0; done + WORD <= size; done += WORD)
		if (region_of_word(load_word(bytes + done)))
			return true;
	return false;
}

static void write_literal(const struct region *region, uint64_t address, uint64_t size)
{
	if (size == 0)
		return;
	const uint8_t *bytes = word_as_pointer(address);
	struct step_text step = { 0 };
	host_memory_access(&step, TOKEN_OVERWRITES, region, address, size);
	if (size > MAX_LITERAL) {
		step_token(&step, TOKEN_IMPOSSIBLE, 0);
		buffer_add(&step.before, "the host wrote more data than a program can list");
	} else if (has_pointers(bytes, size)) {
		object_at(object_at(region->object)->storage.object)->holds_pointers = true;
		buffer_add(&step.before, "memcpy(");
		region_write_pointer(&step.before, region, address);
		buffer_add(&step.before, ", ");
		write_value(&step.before, bytes, size);
		buffer_add(&step.before, ", %" PRIu64 ");", size);
	} else {
		step_token(&step, TOKEN_ROLE, ROLE_DATA);
		buffer_add(&step.before, "$%u + %" PRIu64, region->object, address - region->address);
		buffer_add_hex(&step.call, bytes, size);
	}
	step_write(&step);
}

/* New scratch holds zeros already. */
static void write_contents(const struct region *region, uint64_t address, uint64_t size, bool is_new)
{
	const uint8_t *bytes = word_as_pointer(address);
	uint64_t listed_from = 0;
	for (uint64_t done = 0; done < size;) {
		const struct run run = find_run(bytes + done, size - done);
		if (run.length) {
			write_literal(region, address + listed_from, done - listed_from);
			if (!is_new || run.is_stream || run.key)
				write_run(region, address + done, run);
			listed_from = done + run.length;
		}
		done += run.length ? run.length : WORD;
	}
	write_literal(region, address + listed_from, size - listed_from);
}

static struct region *add_scratch(uint64_t address, uint64_t size)
{
	return region_add(REGION_SCRATCH, address, size, add_host_object(address, size));
}

/* Scratch that has been announced holds what the original does, until something is written to it. */
static struct region *find_current(uint64_t address, uint64_t size)
{
	struct region *region = host_memory_find(address, size);
	return region && (region->type == REGION_BLOCK || object_at(region->object)->is_announced) ? region : NULL;
}

struct region *host_memory_destination(uint64_t address, uint64_t size)
{
	struct region *region = find_current(address, size);
	if (!region)
		return add_scratch(address, size);
	object_at(region->object)->is_announced = false;
	return region;
}

struct region *host_memory_source(uint64_t address, uint64_t size)
{
	struct region *region = find_current(address, size);
	if (!region) {
		region = add_scratch(address, size);
		write_contents(region, address, size, true);
	}
	return region;
}

void trace_host_allocation(const void *bytes, size_t size)
{
	if (!bytes || !recorder_enter())
		return;
	region_add(REGION_BLOCK, (uintptr_t)bytes, size, add_host_object((uintptr_t)bytes, size));
	recorder_leave();
}

void trace_host_release(const void *bytes)
{
	if (!recorder_enter())
		return;
	struct region *region = region_starting_at(REGION_BLOCK, (uintptr_t)bytes);
	if (region) {
		struct step_text step = { 0 };
		step_token(&step, TOKEN_ENDS, region->object);
		buffer_add(&step.before, "host_free($%u, %" PRIu64 ");", region->object, region->size);
		step_write(&step);
		regions_forget_views(region->object);
		region_remove(region);
	}
	recorder_leave();
}

void trace_host_scratch(const void *bytes, size_t size)
{
	if (!recorder_enter())
		return;
	const struct region *region = add_scratch((uintptr_t)bytes, size);
	write_contents(region, (uintptr_t)bytes, size, true);
	object_at(region->object)->is_announced = true;
	recorder_leave();
}

void trace_host_write(const void *bytes, size_t size)
{
	if (!recorder_enter())
		return;
	const struct region *region = region_find(REGION_BLOCK, (uintptr_t)bytes, size);
	if (region)
		write_contents(region, (uintptr_t)bytes, size, false);
	recorder_leave();
}

static void write_copy(struct region to, uint64_t to_address, struct region from, uint64_t from_address, uint64_t size)
{
	struct step_text step = { 0 };
	host_memory_access(&step, TOKEN_MAPS, &from, from_address, size);
	host_memory_access(&step, TOKEN_OVERWRITES, &to, to_address, size);
	buffer_add(&step.before, "memcpy(");
	region_write_pointer(&step.before, &to, to_address);
	buffer_add(&step.before, ", ");
	region_write_pointer(&step.before, &from, from_address);
	buffer_add(&step.before, ", %" PRIu64 ");", size);
	step_write(&step);
}

void trace_host_copy(const void *to, const void *from, size_t size)
{
	if (!recorder_enter())
		return;
	const struct region *found = host_memory_find((uintptr_t)from, size);
	if (found) {
		const struct region source = *found;
		write_copy(*host_memory_destination((uintptr_t)to, size), (uintptr_t)to, source, (uintptr_t)from, size);
	}
	recorder_leave();
}

void trace_host_view(const void *address, const void *bytes, size_t size)
{
	if (size > MAX_VIEW || !recorder_enter())
		return;
	const struct region *block = region_find(REGION_BLOCK, (uintptr_t)address, size);
	const struct region *source = host_memory_find((uintptr_t)bytes, size);
	if (block && source) {
		struct region *view = region_add(REGION_VIEW, (uintptr_t)address, size, add_host_object(0, size));
		view->viewed = object_at(block->object)->storage.object;
		view->snapshot = memcpy(heap_resize(NULL, size, 1), bytes, size);
		write_copy(*view, view->address, *source, (uintptr_t)bytes, size);
	}
	recorder_leave();
}

void trace_host_race(const void *bytes, size_t size)
{
	if (!recorder_enter())
		return;
	const struct region *region = region_find(REGION_BLOCK, (uintptr_t)bytes, size);
	if (region) {
		struct step_text step = { 0 };
		host_memory_access(&step, TOKEN_MODIFIES, region, (uintptr_t)bytes, size);
		step_token(&step, TOKEN_IMPOSSIBLE, 0);
		buffer_add(&step.before,
			   "the host raced a running kernel, and what it did then depends on that kernel");
		step_write(&step);
		regions_forget_views(object_at(region->object)->storage.object);
	}
	recorder_leave();
}
