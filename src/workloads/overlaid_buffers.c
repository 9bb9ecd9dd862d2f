#include "workloads/overlaid_buffers.h"

#include <errno.h>

#include "workloads/quiz.h"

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

static const struct suspicion through_buffer = { CLASS_MISCOMPARE, "buffer", "through a buffer that lies over it" };
static const struct suspicion through_pointer = { CLASS_MISCOMPARE, "buffer",
						  "after a kernel wrote a buffer that lies over it" };

static int ask_whether_svm(struct round *round, cl_mem buffer, enum backing backing, bool *uses_svm)
{
	static const char *const checks[] = { "uses_svm_whole", "uses_svm_interior", "uses_svm_plain" };
	static const char *const words[] = { "an SVM allocation", "the interior of an SVM allocation", "plain memory" };
	cl_bool answer[2] = { CL_FALSE, CL_FALSE };
	size_t size = 0;
	if (LANE_CALL(round->lane, clGetMemObjectInfo, buffer, CL_MEM_USES_SVM_POINTER, sizeof answer, answer, &size) <
	    0)
		return -EIO;
	quiz_value(round, "uses_svm_size", sizeof(cl_bool), size, "the size of CL_MEM_USES_SVM_POINTER");
	quiz_value(round, checks[backing], backing != PLAIN_MEMORY, answer[0],
		   "CL_MEM_USES_SVM_POINTER of a buffer over %s", words[backing]);
	*uses_svm = answer[0];
	return 0;
}

static int exchange_through_svm(struct round *round, struct mirror *backing, struct mirror *overlay)
{
	if (mirror_stir_whole(round, backing, 0) < 0 ||
	    mirror_check(round, overlay, mirror_whole(overlay), through_buffer) < 0 ||
	    mirror_stir_whole(round, overlay, 0) < 0)
		return -EIO;
	return mirror_check(round, backing, mirror_whole(backing), through_pointer);
}

/* A driver may keep a copy of plain memory, and brings the two together only under a map. */
static int exchange_through_map(struct round *round, struct mirror *backing, struct mirror *overlay)
{
	struct lane *lane = round->lane;
	cl_mem buffer = overlay->block.buffer;
	void *mapped = NULL;
	if (mirror_stir_whole(round, overlay, 0) < 0 ||
	    LANE_CREATE(lane, mapped, clEnqueueMapBuffer, lane->queues[QUEUE_MAIN], buffer, CL_TRUE,
			CL_MAP_READ | CL_MAP_WRITE, 0, BACKING_BYTES, 0, NULL, NULL) < 0)
		return -EIO;
	mirror_compare(round, backing, mirror_whole(backing), backing->block.pointer, through_pointer);
	mirror_write(round, backing, mirror_whole(backing), backing->block.pointer);
	if (LANE_ENQUEUE(lane, 0, clEnqueueUnmapMemObject, buffer, mapped) < 0)
		return -EIO;
	return mirror_check(round, overlay, mirror_whole(overlay), through_buffer);
}

static int try_over(struct round *round, struct mirror *mirror, enum backing backing)
{
	struct lane *lane = round->lane;
	const uint64_t offset = backing == INTERIOR ? PAGE * (1 + dice_below(&round->dice, 2)) : 0;
	struct mirror overlay = { .block = { .kind = &plain_buffer, .size = offset ? PAGE : BACKING_BYTES },
				  .shadow = mirror->shadow + offset };
	cl_int status = CL_SUCCESS;
	activity_enter_call(lane->activity, "clCreateBuffer");
	overlay.block.buffer = clCreateBuffer(lane->context->handle, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
					      overlay.block.size, mirror->block.pointer + offset, &status);
	/* Success is promised only for an allocation's base. */
	const bool may_refuse = backing == INTERIOR || opencl_lacks_resources(status);
	int r = context_check(lane->context, lane->activity, may_refuse ? CL_SUCCESS : status);
	round->tally.refused += opencl_lacks_resources(status);
	if (r < 0 || status != CL_SUCCESS)
		return r;

	bool uses_svm = false;
	r = ask_whether_svm(round, overlay.block.buffer, backing, &uses_svm);
	/* A driver that takes an interior for plain memory has been reported, and promises nothing of its data. */
	if (r == 0 && backing == PLAIN_MEMORY)
		r = exchange_through_map(round, mirror, &overlay);
	else if (r == 0 && (uses_svm || backing == WHOLE_BLOCK))
		r = exchange_through_svm(round, mirror, &overlay);
	/* A kernel object may hold on to the buffer, which has to go before the memory under it. */
	if (r == 0)
		r = lane_wait(lane) < 0 ? -EIO : kernel_forget(lane, mirror_kernels[0]);
	block_free(lane, &overlay.block);
	return r;
}

int try_overlaid_buffers(struct round *round)
{
	int r = 0;
	for (enum backing backing = 0; backing < BACKING_COUNT && r == 0; backing++) {
		struct mirror mirror;
		r = mirror_create(round, &mirror, backing == PLAIN_MEMORY ? &host_pages : round->kind, BACKING_BYTES);
		if (r == 0)
			r = try_over(round, &mirror, backing);
		r = mirrors_finish(round, &mirror, 1, r);
	}
	return r;
}
