#include "opencl/quirk_probes.h"

#include <errno.h>

enum {
	PAGE_BYTES = 4096
};

/* Gives -EAGAIN for the refusal that the quirk explains. */
static int try_map(struct queues *queues, uint8_t *pointer, cl_int tolerated)
{
	queues->expected_error = tolerated;
	int r = QUEUES_ENQUEUE(queues, CL_COMMAND_SVM_MAP, clEnqueueSVMMap, CL_TRUE, CL_MAP_READ, pointer, PAGE_BYTES);
	queues->expected_error = CL_SUCCESS;
	if (r == 0)
		r = QUEUES_ENQUEUE(queues, CL_COMMAND_SVM_UNMAP, clEnqueueSVMUnmap, pointer);
	return queues_wait(queues) < 0 ? -EIO : r;
}

/* The base must map, or the refusal of the interior would say nothing. */
static int probe_interior_map(struct queues *queues)
{
	static const char quirk[] = "interior-map-refused";
	struct context *context = queues->context;
	if (!context_avoids(context, quirk) || !(context->target->svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER))
		return 0;
	activity_enter_call(queues->activity, "clSVMAlloc");
	uint8_t *pointer = clSVMAlloc(context->handle, CL_MEM_READ_WRITE, (size_t)2 * PAGE_BYTES, 0);
	activity_leave_call(queues->activity);
	if (!pointer)
		return 0;

	const int r = try_map(queues, pointer, CL_SUCCESS) < 0
			      ? -EIO
			      : try_map(queues, pointer + PAGE_BYTES, CL_OUT_OF_RESOURCES);
	if (r == -EIO)
		return r;
	if (r == 0) {
		context->disproved_quirks |= quirk_named(quirk);
	} else {
		struct failure failure = failure_make(
			"map.interior",
			"clEnqueueSVMMap refused the interior of coarse-grain SVM with CL_OUT_OF_RESOURCES");
		context_excuse(context, quirk, &failure);
		queues_report(queues, &failure);
	}
	activity_enter_call(queues->activity, "clSVMFree");
	clSVMFree(context->handle, pointer);
	activity_leave_call(queues->activity);
	return 0;
}

int quirk_probes_run(struct queues *queues, char *note)
{
	const int r = probe_interior_map(queues);
	quirks_describe(context_avoided_quirks(queues->context), &queues->context->target->device, note);
	return r;
}
