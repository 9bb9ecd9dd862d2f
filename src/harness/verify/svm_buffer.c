#include "harness/verify/svm_buffer.h"

#include <errno.h>

static int judge_creation(struct round *round, const struct shadow_buffer *buffer, cl_int status)
{
	const bool is_refused = opencl_lacks_resources(status);
	if (context_check(round->queues->context, round->queues->activity, is_refused ? CL_SUCCESS : status) < 0)
		return -EIO;
	if (!is_refused)
		return 0;
	round->tally.refused++;
	round->refused_size = buffer->block.size;
	return -ENOMEM;
}

int svm_buffer_create(struct round *round, const struct shadow_buffer *svm, uint64_t size, struct shadow_buffer *buffer)
{
	const struct context *context = round->queues->context;
	const cl_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR;
	*buffer = (struct shadow_buffer){ .block = { .kind = &open_buffer, .size = size }, .shadow = svm->shadow };
	const bool has_properties = target_is_at_least(context->target, 3, 0) && rng_one_in(&round->rng, 2);
	cl_int status = CL_SUCCESS;
	activity_enter_call(round->queues->activity,
			    has_properties ? "clCreateBufferWithProperties" : "clCreateBuffer");
	buffer->block.buffer =
		has_properties
			? clCreateBufferWithProperties(context->handle, NULL, flags, size, svm->block.pointer, &status)
			: clCreateBuffer(context->handle, flags, size, svm->block.pointer, &status);
	return judge_creation(round, buffer, status);
}

int svm_buffer_create_part(struct round *round, const struct shadow_buffer *buffer, struct range *range,
			   cl_mem_flags flags, struct shadow_buffer *part)
{
	/* A fill that is aligned in the buffer must be so in the part too. */
	const uint64_t alignment = larger(round->queues->context->target->sub_buffer_alignment, WIDEST_ALIGNMENT);
	const uint64_t origin = round_down(range->offset, alignment);
	range->offset -= origin;
	const cl_buffer_region region = { origin, range->offset + range->length };
	*part = (struct shadow_buffer){ .block = { .kind = &open_buffer, .size = region.size },
					.shadow = buffer->shadow + origin };
	cl_int status = CL_SUCCESS;
	activity_enter_call(round->queues->activity, "clCreateSubBuffer");
	part->block.buffer =
		clCreateSubBuffer(buffer->block.buffer, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
	return judge_creation(round, part, status);
}

int svm_buffer_release(struct round *round, struct shadow_buffer *buffer)
{
	cl_mem handle = buffer->block.buffer;
	buffer->block.buffer = NULL;
	if (round->queues->context->broken)
		return -EIO;
	return handle ? QUEUES_CALL(round->queues, clReleaseMemObject, handle) : 0;
}
