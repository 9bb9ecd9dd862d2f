#include "opencl/trace/regions.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/heap.h"

enum {
	/* For each thread. Older ones are forgotten. */
	MAX_SCRATCH = 32,
	MAX_VIEWS = 1100,
};

/* No address or handle is below this, or above that. */
#define LOWEST_ADDRESS (UINT64_C(1) << 16)
#define IS_DATA(word) ((word) < LOWEST_ADDRESS || ((word) >> 56 != 0 && (word) >> 56 != 0xFF))

/* Each type has a list, with the oldest first. */
static struct region_list {
	struct region *regions;
	size_t count;
} lists[REGION_VIEW + 1];

static bool is_visible(const struct region *region)
{
	return region->type == REGION_BLOCK || region->type == REGION_MAP || region->thread == trace_thread->number;
}

void region_remove(struct region *region)
{
	struct region_list *list = &lists[region->type];
	free(region->snapshot);
	memmove(region, region + 1, (size_t)(list->regions + --list->count - region) * sizeof *region);
}

static bool overlaps(const struct region *region, uint64_t address, uint64_t size)
{
	return address < region->address + region->size && region->address < address + size;
}

static void forget_older(struct region_list *list, uint64_t address, uint64_t size, size_t kept)
{
	for (size_t i = list->count, seen = 0; i-- > 0;)
		if (is_visible(&list->regions[i]) && (overlaps(&list->regions[i], address, size) || ++seen >= kept))
			region_remove(&list->regions[i]);
}

struct region *region_add(enum region_type type, uint64_t address, uint64_t size, uint32_t object)
{
	struct region_list *list = &lists[type];
	if (type == REGION_SCRATCH || type == REGION_VIEW)
		forget_older(list, address, size, type == REGION_VIEW ? MAX_VIEWS : MAX_SCRATCH);
	list->regions = heap_resize(list->regions, list->count + 1, sizeof *list->regions);
	list->regions[list->count] = (struct region){ type, address, size, object, .thread = trace_thread->number };
	return &list->regions[list->count++];
}

struct region *region_find(enum region_type type, uint64_t address, uint64_t size)
{
	for (size_t i = lists[type].count; i-- > 0;) {
		struct region *region = &lists[type].regions[i];
		if (size <= region->size && address - region->address <= region->size - size && is_visible(region))
			return region;
	}
	return NULL;
}

struct region *region_starting_at(enum region_type type, uint64_t address)
{
	for (size_t i = lists[type].count; i-- > 0;)
		if (lists[type].regions[i].address == address)
			return &lists[type].regions[i];
	return NULL;
}

const struct region *region_overlapping(uint64_t address, uint64_t size, uint32_t object)
{
	const struct region_list *list = &lists[REGION_BLOCK];
	for (size_t i = 0; i < list->count; i++)
		if (list->regions[i].object != object && overlaps(&list->regions[i], address, size))
			return &list->regions[i];
	return NULL;
}

void regions_forget_views(uint32_t viewed)
{
	const struct region_list *list = &lists[REGION_VIEW];
	for (size_t i = list->count; i-- > 0;)
		if (!viewed || list->regions[i].viewed == viewed)
			region_remove(&list->regions[i]);
}

/* Another thread's blocks are out of a kernel's reach, whatever points at them. */
void regions_access_pointed_at(struct step_text *step)
{
	const struct region_list *list = &lists[REGION_BLOCK];
	for (size_t i = 0; i < list->count; i++) {
		const struct region *region = &list->regions[i];
		if (!region->is_pointed_at || region->thread != trace_thread->number)
			continue;
		const struct extent extent = region_extent(region, region->address, region->size);
		step_access(step, TOKEN_READS, extent);
		step_access(step, TOKEN_MODIFIES, extent);
		regions_forget_views(extent.object);
	}
}

struct extent region_extent(const struct region *region, uint64_t address, uint64_t size)
{
	const struct extent storage = object_at(region->object)->storage;
	return (struct extent){ storage.object, storage.offset + (address - region->address), size };
}

void region_write_pointer(struct buffer *buffer, const struct region *region, uint64_t address)
{
	buffer_add(buffer, "$%u", region->object);
	if (address != region->address)
		buffer_add(buffer, " + %" PRIu64, address - region->address);
}

struct region *region_of_word(uint64_t word)
{
	if (IS_DATA(word))
		return NULL;
	struct region *region = region_find(REGION_BLOCK, word, 1);
	return region ? region : region_find(REGION_BLOCK, word, 0);
}

void write_word(struct buffer *buffer, uint64_t word)
{
	const struct region *region = region_of_word(word);
	if (region) {
		buffer_add(buffer, "(size_t)(");
		region_write_pointer(buffer, region, word);
		buffer_add(buffer, ")");
	} else if (!IS_DATA(word) && handle_find(word)) {
		buffer_add(buffer, "(size_t)$%u", handle_find(word));
	} else {
		buffer_add(buffer, word < 10 ? "%" PRIu64 : "0x%" PRIx64, word);
	}
}

bool write_value(struct buffer *buffer, const void *bytes, size_t size)
{
	bool holds_pointers = false;
	buffer_add(buffer, "WORDS(%s", size ? "" : "0");
	for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
		uint64_t word = 0;
		memcpy(&word, (const uint8_t *)bytes + done, smaller(sizeof word, size - done));
		struct region *region = region_of_word(word);
		if (region)
			region->is_pointed_at = holds_pointers = true;
		buffer_add(buffer, "%s", done ? ", " : "");
		if (region)
			write_word(buffer, word);
		else
			buffer_add(buffer, word < 10 ? "%" PRIu64 : "0x%" PRIx64, word);
	}
	buffer_add(buffer, ")");
	return holds_pointers;
}
