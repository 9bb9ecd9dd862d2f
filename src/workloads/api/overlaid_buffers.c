#include "workloads/api/overlaid_buffers.h"

#include <errno.h>

#include "harness/verify/conformance.h"

enum {
	PAGE = 4096,
	BACKING_BYTES = 4 * PAGE,
};

enum backing {
	WHOLE_BLOCK,
	INTERIOR,
	PLAIN_MEMORY,
	BACKING_COUNT,
};

static const struct check_label through_buffer = { .check = "buffer", "through a buffer that lies over it" };
static const struct check_label through_pointer = { .check = "buffer",
						    "after a kernel wrote a buffer that lies over it" };

static int ask_whether_svm(struct round *round, cl_mem buffer, enum backing backing, bool *uses_svm)
{
	static const char *const checks[] = { "uses_svm_whole", "uses_svm_interior", "uses_svm_plain" };
	static const char *const words[] = { "an SVM allocation", "the interior of an SVM allocation", "plain memory" };
	cl_bool answer[2] = { CL_FALSE, CL_FALSE };
	size_t size = 0;
	if (QUEUES_CALL(round->queues, clGetMemObjectInfo, buffer, CL_MEM_USES_SVM_POINTER, sizeof answer, answer,
			&size) < 0)
		return -EIO;
	conformance_value(round, "uses_svm_size", sizeof(cl_bool), size, "the size of CL_MEM_USES_SVM_POINTER");
	conformance_value(round, checks[backing], backing != PLAIN_MEMORY, answer[0],
			  "CL_MEM_USES_SVM_POINTER of a buffer over %s", words[backing]);
	*uses_svm = answer[0];
	return 0;
}

static int exchange_through_svm(struct round *round, struct shadow_buffer *backing, struct shadow_buffer *overlay)
{
	if (shadow_transform_whole(round, backing, 0) < 0 ||
	    shadow_check(round, overlay, shadow_whole(overlay), through_buffer) < 0 ||
	    shadow_transform_whole(round, overlay, 0) < 0)
		return -EIO;
	return shadow_check(round, backing, shadow_whole(backing), through_pointer);
}

/* A driver may keep a copy of plain memory, and brings the two together only under a map. */
static int exchange_through_map(struct round *round, struct shadow_buffer *backing, struct shadow_buffer *overlay)
{
	struct queues *queues = round->queues;
	cl_mem buffer = overlay->block.buffer;
	void *mapped = NULL;
	if (shadow_transform_whole(round, overlay, 0) < 0 ||
	    QUEUES_CREATE(queues, mapped, clEnqueueMapBuffer, queues->handles[QUEUE_MAIN], buffer, CL_TRUE,
			  CL_MAP_READ | CL_MAP_WRITE, 0, BACKING_BYTES, 0, NULL, NULL) < 0)
		return -EIO;
	shadow_compare(round, backing, shadow_whole(backing), backing->block.pointer, through_pointer);
	shadow_write(round, backing, shadow_whole(backing), backing->block.pointer);
	if (QUEUES_ENQUEUE(queues, 0, clEnqueueUnmapMemObject, buffer, mapped) < 0)
		return -EIO;
	return shadow_check(round, overlay, shadow_whole(overlay), through_buffer);
}

static int try_over(struct round *round, struct shadow_buffer *shadowed, enum backing backing)
{
	struct queues *queues = round->queues;
	const uint64_t offset = backing == INTERIOR ? PAGE * (1 + rng_below(&round->rng, 2)) : 0;
	struct shadow_buffer overlay = { .block = { .kind = &plain_buffer, .size = offset ? PAGE : BACKING_BYTES },
					 .shadow = shadowed->shadow + offset };
	cl_int status = CL_SUCCESS;
	activity_enter_call(queues->activity, "clCreateBuffer");
	overlay.block.buffer = clCreateBuffer(queues->context->handle, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
					      overlay.block.size, shadowed->block.pointer + offset, &status);
	/* Success is promised only for an allocation's base. */
	const bool may_refuse = backing == INTERIOR || opencl_lacks_resources(status);
	int r = context_check(queues->context, queues->activity, may_refuse ? CL_SUCCESS : status);
	round->tally.refused += opencl_lacks_resources(status);
	if (r < 0 || status != CL_SUCCESS)
		return r;

	bool uses_svm = false;
	r = ask_whether_svm(round, overlay.block.buffer, backing, &uses_svm);
	/* A driver that takes an interior for plain memory has been reported, and promises nothing of its data. */
	if (r == 0 && backing == PLAIN_MEMORY)
		r = exchange_through_map(round, shadowed, &overlay);
	else if (r == 0 && (uses_svm || backing == WHOLE_BLOCK))
		r = exchange_through_svm(round, shadowed, &overlay);
	/* A kernel object may hold on to the buffer, which has to go before the memory under it. */
	if (r == 0)
		r = queues_wait(queues) < 0 ? -EIO : kernel_forget(queues, shadow_kernels[0]);
	block_free(queues, &overlay.block);
	return r;
}

int try_overlaid_buffers(struct round *round)
{
	int r = 0;
	for (enum backing backing = 0; backing < BACKING_COUNT && r == 0; backing++) {
		if (backing == INTERIOR && context_avoids(round->queues->context, "interior-buffer-misplaced"))
			continue;
		struct shadow_buffer shadowed;
		r = shadow_create(round, &shadowed, backing == PLAIN_MEMORY ? &host_pages : round->kind, BACKING_BYTES);
		if (r == 0)
			r = try_over(round, &shadowed, backing);
		r = shadow_finish_all(round, &shadowed, 1, r);
	}
	return r;
}
