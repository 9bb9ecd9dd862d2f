/* The calls that allocate and free each family of memory. */
#pragma once

#include "opencl/memory.h"

extern const struct allocator svm_allocator, malloc_allocator, unified_allocator, usm_allocator, buffer_allocator;
/* These give a buffer in host memory that stays mapped, so its block has a pointer too. */
extern const struct allocator staging_allocator, pinned_allocator;

enum {
	MAX_UNIFIED_PROPERTIES = 7
};

/* The list, ending in zero, that the block is allocated with. Returns its length, which is 0 if none is given. */
size_t unified_properties(const struct target *target, const struct block *block, cl_properties *properties);

/* Leaves the result in the block's pointer, and the status unchecked. */
cl_int call_usm_allocator(struct queues *queues, struct block *block, cl_mem_alloc_flags_intel flags);

/* Round whatever allocates or frees in a driver that must do so one thread at a time. */
bool allocator_is_serialized(const struct queues *queues);
void allocator_enter(const struct queues *queues);
void allocator_leave(const struct queues *queues);

/* Frees a block of the SVM, unified or malloc family with no lock and no check, so that a callback may call it. */
void allocator_free_plainly(cl_context context, const struct block *block);
