/* Which object an address belongs to, so that pointers can be written as C and commands can say what they touch. */
#pragma once

#include "opencl/trace/recorder.h"

enum region_type {
	REGION_BLOCK,
	REGION_SCRATCH, /* stands for host memory that was not announced, and holds only until that is used again */
	REGION_MAP,
	REGION_VIEW, /* a copy of what the host saw of a block, which holds until a command writes to that block */
};

struct region {
	enum region_type type;
	uint64_t address;
	uint64_t size;
	uint32_t object;
	uint32_t thread;
	bool is_pointed_at; /* from memory or from a kernel's list */
	uint32_t viewed;    /* of a view: the object that owns the block's memory, and the bytes */
	uint8_t *snapshot;
};

/* Valid until the regions next change. */
struct region *region_add(enum region_type type, uint64_t address, uint64_t size, uint32_t object);
void region_remove(struct region *region);
/* The newest that holds the whole range. Scratch and views are each thread's own. */
struct region *region_find(enum region_type type, uint64_t address, uint64_t size);
struct region *region_starting_at(enum region_type type, uint64_t address);
/* A block that overlaps the range and is not this object, or NULL. */
const struct region *region_overlapping(uint64_t address, uint64_t size, uint32_t object);
/* Of the memory that this object owns, or with 0 of all. */
void regions_forget_views(uint32_t viewed);
/* Says that the step reads and changes every block that is pointed at. */
void regions_access_pointed_at(struct step_text *step);

struct extent region_extent(const struct region *region, uint64_t address, uint64_t size);
void region_write_pointer(struct buffer *buffer, const struct region *region, uint64_t address);
/* The block that a word points into, or just past; or NULL. */
struct region *region_of_word(uint64_t word);

/* A number, or the pointer or the handle that it is. */
void write_word(struct buffer *buffer, uint64_t word);
/* A pointer to these bytes. Returns whether they hold pointers. */
bool write_value(struct buffer *buffer, const void *bytes, size_t size);
