#include <errno.h>

#include "harness/verify/conformance.h"
#include "harness/verify/shadow_buffer.h"
#include "opencl/allocators.h"

enum {
	MAX_BLOCK_BYTES = 4096
};

static const struct usm_support *usm_of(const struct round *round)
{
	return &round->queues->context->target->usm;
}

/* Every answer is at most eight bytes, and the host is little-endian. */
static int expect_info(struct round *round, const char *check, const void *pointer, cl_mem_info_intel name, size_t size,
		       uint64_t expected)
{
	uint64_t answer = 0;
	const int r = QUEUES_CALL_VIA(round->queues, usm_of(round), clGetMemAllocInfoINTEL,
				      round->queues->context->handle, pointer, name, size, &answer, NULL);
	if (r == 0)
		conformance_value(round, check, expected, answer, "the answer to clGetMemAllocInfoINTEL 0x%04x", name);
	return r;
}

static int expect_description(struct round *round, const char *check, const void *pointer, const struct block *block)
{
	static const cl_uint types[] = { [USM_DEVICE] = CL_MEM_TYPE_DEVICE_INTEL,
					 [USM_HOST] = CL_MEM_TYPE_HOST_INTEL,
					 [USM_SHARED] = CL_MEM_TYPE_SHARED_INTEL };
	const uint64_t type = round->kind->selector;
	cl_device_id device = block && type != USM_HOST ? round->queues->context->target->handle : NULL;
	if (expect_info(round, check, pointer, CL_MEM_ALLOC_TYPE_INTEL, sizeof(cl_uint),
			block ? types[type] : CL_MEM_TYPE_UNKNOWN_INTEL) < 0 ||
	    expect_info(round, check, pointer, CL_MEM_ALLOC_BASE_PTR_INTEL, sizeof(void *),
			block ? (uintptr_t)block->pointer : 0) < 0 ||
	    expect_info(round, check, pointer, CL_MEM_ALLOC_SIZE_INTEL, sizeof(size_t), block ? block->size : 0) < 0)
		return -EIO;
	return expect_info(round, check, pointer, CL_MEM_ALLOC_DEVICE_INTEL, sizeof(void *), (uintptr_t)device);
}

static int expect_refusal(struct round *round, const char *check, size_t size, cl_uint alignment, cl_int expected,
			  const char *request)
{
	struct block block = { .kind = round->kind, .size = size, .alignment = alignment };
	conformance_status(round, check, expected, call_usm_allocator(round->queues, &block, 0), request);
	return block.pointer ? QUEUES_CALL_VIA(round->queues, usm_of(round), clMemBlockingFreeINTEL,
					       round->queues->context->handle, block.pointer)
			     : 0;
}

int query_usm(struct round *round)
{
	struct shadow_buffer buffer;
	const struct block *block = &buffer.block;
	int r = shadow_create(round, &buffer, round->kind, rng_size(&round->rng, MAX_BLOCK_BYTES));
	if (r == 0 &&
	    (expect_description(round, "info_base", block->pointer, block) < 0 ||
	     expect_description(round, "info_interior", block->pointer + block->size - 1, block) < 0 ||
	     expect_description(round, "info_foreign", buffer.shadow, NULL) < 0 ||
	     expect_refusal(round, "alloc_size", 0, 0, CL_INVALID_BUFFER_SIZE, "an allocation of no bytes") < 0 ||
	     expect_refusal(round, "alloc_alignment", MAX_BLOCK_BYTES, 24, CL_INVALID_VALUE, "an alignment of 24") < 0))
		r = -EIO;
	return shadow_finish_all(round, &buffer, 1, r);
}
