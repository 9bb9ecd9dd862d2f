#include "opencl/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

#include "base/heap.h"

struct live_range {
	uintptr_t begin;
	uintptr_t end;
};

/* Ranges that overlap compare as equal. */
static int compare_ranges(const void *first, const void *second)
{
	const struct live_range *a = first;
	const struct live_range *b = second;
	return (a->begin >= b->end) - (a->end <= b->begin);
}

static struct live_range range_of(const struct block *block)
{
	return (struct live_range){ (uintptr_t)block->pointer, (uintptr_t)block->pointer + block->size };
}

static int claim_range(struct queues *queues, const struct block *block)
{
	struct context *context = queues->context;
	struct live_range *range = heap_zeroed(1, sizeof *range);
	*range = range_of(block);

	pthread_mutex_lock(&context->lock);
	struct live_range *const *node = tsearch(range, &context->live_ranges, compare_ranges);
	const bool claimed = node && *node == range;
	const struct live_range other = node ? **node : *range;
	pthread_mutex_unlock(&context->lock);
	if (claimed)
		return 0;
	free(range);
	if (!node)
		return -ENOMEM;

	struct failure failure = failure_make(
		"allocation.overlap",
		"a new allocation of %" PRIu64 " bytes at %p overlaps a live one of %" PRIuPTR " bytes at 0x%" PRIxPTR,
		block->size, (void *)block->pointer, other.end - other.begin, other.begin);
	failure.address = known((uintptr_t)block->pointer);
	queues_report(queues, &failure);
	return -EBADMSG;
}

void block_disown(struct queues *queues, const struct block *block)
{
	struct context *context = queues->context;
	const struct live_range wanted = range_of(block);
	pthread_mutex_lock(&context->lock);
	struct live_range *range = *(struct live_range **)tfind(&wanted, &context->live_ranges, compare_ranges);
	tdelete(&wanted, &context->live_ranges, compare_ranges);
	pthread_mutex_unlock(&context->lock);
	free(range);
}

static int check_alignment(const struct queues *queues, const struct block *block)
{
	const uint32_t alignment = block->alignment ? block->alignment : WIDEST_ALIGNMENT;
	if ((uintptr_t)block->pointer % alignment == 0)
		return 0;
	struct failure failure = failure_make("allocation.alignment",
					      "an allocation of %" PRIu64 " bytes is at %p, and must be aligned to %u",
					      block->size, (void *)block->pointer, alignment);
	failure.address = known((uintptr_t)block->pointer);
	queues_report(queues, &failure);
	return -EBADMSG;
}

int block_allocate(struct queues *queues, struct block *block)
{
	int r = block->kind->allocator->allocate(queues, block);
	if (r < 0 || !memory_kind_can(block->kind, CAN_BE_POINTED_AT))
		return r;

	/* A block that overlaps a live one is leaked on purpose: freeing it might free the other. */
	r = claim_range(queues, block);
	if (r < 0) {
		block->pointer = NULL;
		return r;
	}
	r = check_alignment(queues, block);
	if (r < 0)
		block_free(queues, block);
	return r;
}

void block_free(struct queues *queues, struct block *block)
{
	if ((block->pointer || block->buffer) && queues_wait(queues) != -EIO) {
		if (memory_kind_can(block->kind, CAN_BE_POINTED_AT))
			block_disown(queues, block);
		block->kind->allocator->release(queues, block);
	}
	block->pointer = NULL;
	block->buffer = NULL;
}

bool block_is_usable(const struct block *block)
{
	const uint32_t by_map = memory_kind_can(block->kind, CAN_BE_MAPPED) ? CAN_HOST_TOUCH : 0;
	const uint32_t left = (block->kind->capabilities | by_map) & ~block->denied;
	return (left & (CAN_KERNELS_WRITE | CAN_HOST_WRITE)) && (left & (CAN_KERNELS_READ | CAN_HOST_READ));
}
