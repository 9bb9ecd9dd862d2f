/* The commands on blocks, each through the calls of its block's family. They go to the selected queue. */
#pragma once

#include "opencl/memory.h"

/* A byte of a block. */
struct place {
	const struct block *block;
	uint64_t offset;
};

int block_bind(struct queues *queues, struct place place, cl_kernel kernel, cl_uint argument);
/*
 * Lets the kernel follow pointers into the listed blocks, all of one kind, in place of any before. With
 * `prefer_switch`, a kind that can do without the list does.
 */
int blocks_declare(struct queues *queues, const struct memory_kind *kind, cl_kernel kernel, void *const *pointers,
		   size_t count, bool prefer_switch);

/* The pattern's storage is overwritten when the call returns: a driver that reads it late must find something else. */
int block_fill(struct queues *queues, struct place to, uint64_t length, uint64_t pattern[WIDEST_ALIGNMENT / 8],
	       size_t pattern_size);
/* A copy between a buffer and a block with an address needs that block to be open to the host. */
int block_copy(struct queues *queues, struct place to, struct place from, uint64_t length, bool blocking);
/* If so, block_map() widens a range to begin at the base, and so only one range may be mapped at a time. */
bool block_maps_only_from_base(const struct queues *queues, const struct block *block);
int block_map(struct queues *queues, struct place place, uint64_t length, cl_map_flags use, bool blocking);
int block_unmap(struct queues *queues, struct place place);
/* The map of a block that is a buffer, for reading and writing. */
int buffer_map(struct queues *queues, struct place place, uint64_t length, bool blocking, uint8_t **bytes);
/* The kind must be able to migrate. */
int block_migrate(struct queues *queues, struct place place, uint64_t length, cl_mem_migration_flags flags);
/* Several ranges of SVM at once. A size of 0, or no sizes, means all of the allocation that the pointer is in. */
int blocks_migrate(struct queues *queues, const void **pointers, const size_t *sizes, uint32_t count,
		   cl_mem_migration_flags flags);
