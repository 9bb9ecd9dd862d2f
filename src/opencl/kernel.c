#include "opencl/kernel.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>

#include "base/heap.h"
#include "base/text.h"

static const char prelude[] = {
#include "kernels/pattern.h.inc"
#include "kernels/receipt.h.inc"
	0
};

static size_t find_kernel(const struct context *context, const struct kernel_source *kernel)
{
	size_t index = 0;
	while (index < context->kernel_count && context->kernels[index].source != kernel)
		index++;
	return index;
}

static int report_build_failure(struct lane *lane, cl_program program, cl_int status)
{
	cl_device_id device = lane->context->target->handle;
	size_t size = 0;
	if (clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) != CL_SUCCESS)
		size = 0;
	char *log = heap_zeroed(size + 1, 1);
	if (clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL) != CL_SUCCESS)
		log[0] = '\0';
	struct failure failure = failure_make(CLASS_API_ERROR, "clBuildProgram", "clBuildProgram returned %s (%d): %s",
					      opencl_status_name(status), status, log);
	free(log);
	return context_break(lane->context, lane->activity, &failure);
}

static int build_program(struct lane *lane, const struct program_source *source, cl_program *program)
{
	const struct context *context = lane->context;
	for (size_t i = 0; i < context->kernel_count; i++)
		if (context->kernels[i].source->program == source) {
			*program = context->kernels[i].program;
			return LANE_CALL(lane, clRetainProgram, *program);
		}

	char options[128];
	TEXT_FORMAT(options, "-DGROUP_SIZE=%u%s", context->target->group_size,
		    context->target->has_int64_atomics ? " -DHAS_INT64_ATOMICS" : "");
	if (source->shares_atomics_with_host)
		TEXT_APPEND(options, " -DSHARED_WITH_HOST -cl-std=%s", context->target->host_atomics_language);

	const char *parts[] = { prelude, source->header, source->body };
	if (LANE_CREATE(lane, *program, clCreateProgramWithSource, context->handle, COUNT_OF(parts), parts, NULL) < 0)
		return -EIO;
	activity_enter_call(lane->activity, "clBuildProgram");
	const cl_int status = clBuildProgram(*program, 1, &context->target->handle, options, NULL, NULL);
	activity_leave_call(lane->activity);
	return status == CL_SUCCESS ? 0 : report_build_failure(lane, *program, status);
}

static int set_arguments(struct lane *lane, cl_kernel kernel, const struct block *block, const struct launch *launch)
{
	if (block_bind(lane, block, kernel, 0) < 0 ||
	    LANE_CALL(lane, clSetKernelArg, kernel, 1, sizeof(cl_mem), &lane->table_buffer) < 0 ||
	    LANE_CALL(lane, clSetKernelArg, kernel, 2, sizeof(cl_mem), &lane->receipt_buffer) < 0)
		return -EIO;
	return LANE_CALL(lane, clSetKernelArg, kernel, 3, sizeof *launch, launch);
}

static int launch_grid(struct lane *lane, const struct kernel_source *source, const struct block *block,
		       const void *job, struct launch launch)
{
	static const struct receipt blank[LANE_MOST_LAUNCHES];
	const size_t index = find_kernel(lane->context, source);
	assert(index < lane->context->kernel_count && lane->launch_count < LANE_MOST_LAUNCHES);
	cl_kernel *kernel = &lane->kernels[2 * index + (block->buffer != NULL)];
	if (!*kernel &&
	    LANE_CREATE(lane, *kernel, clCreateKernel, lane->context->kernels[index].program, source->name) < 0)
		return -EIO;

	launch.slot = lane->launch_count;
	launch.nonce = (uint32_t)stream_word(0, lane->nonce++) | 1;
	if (set_arguments(lane, *kernel, block, &launch) < 0 ||
	    LANE_CALL(lane, clSetKernelArg, *kernel, 4, source->job_size, job) < 0)
		return -EIO;

	int r = 0;
	if (lane->launch_count == 0)
		r = LANE_ENQUEUE(lane, 0, clEnqueueWriteBuffer, lane->receipt_buffer, CL_FALSE, 0, sizeof blank, blank);
	const size_t group_size = lane->context->target->group_size;
	const size_t grid_size = group_size * launch.groups;
	if (r == 0)
		r = LANE_ENQUEUE_REFUSABLE(lane, clEnqueueNDRangeKernel, *kernel, 1, NULL, &grid_size, &group_size);
	if (r == 0)
		lane->launches[lane->launch_count++] = (struct pending_launch){ source->name, launch };
	return r;
}

/*
 * PoCL 3.1 aborts if threads launch one kernel with ever wider grids, so the widest goes first, with nothing to do.
 * Drivers that compile at the first launch get that over with too.
 */
static int launch_widest_grid(struct lane *lane, const struct kernel_source *kernel)
{
	static const uint64_t no_job[32];
	assert(kernel->job_size <= sizeof no_job);
	const struct block unused = { .buffer = lane->relay_buffer };
	const int r = launch_grid(lane, kernel, &unused, no_job, (struct launch){ .groups = MOST_GROUPS });
	return r < 0 ? r : kernel_collect(lane);
}

int kernel_prepare(struct lane *lane, const struct kernel_source *kernel)
{
	struct context *context = lane->context;
	if (find_kernel(context, kernel) < context->kernel_count)
		return 0;
	assert(context->kernel_count < MOST_KERNELS);

	activity_set_state(lane->activity, ACTIVITY_COMPILING);
	cl_program program = NULL;
	int r = build_program(lane, kernel->program, &program);
	if (r == 0) {
		context->kernels[context->kernel_count++] = (struct built_kernel){ kernel, program };
		r = launch_widest_grid(lane, kernel);
	}
	activity_set_state(lane->activity, ACTIVITY_BUSY);
	return r == -EBADMSG ? 0 : r;
}

int kernel_send_table(struct lane *lane, size_t bytes)
{
	return LANE_ENQUEUE(lane, 0, clEnqueueWriteBuffer, lane->table_buffer, CL_FALSE, 0, bytes, lane->table);
}

int kernel_launch(struct lane *lane, const struct kernel_source *kernel, const struct block *block, const void *job,
		  uint32_t tiles)
{
	return launch_grid(lane, kernel, block, job,
			   (struct launch){ .groups = smaller(tiles, MOST_GROUPS), .tiles = tiles });
}

static bool receipt_is_whole(const struct lane *lane, const struct pending_launch *pending)
{
	const struct launch *launch = &pending->launch;
	const uint64_t tiles = launch->tiles;
	const uint32_t expected = (uint32_t)(launch->groups + tiles * launch->nonce + tiles * (tiles - 1) / 2);
	const uint32_t stamp = lane->receipts[launch->slot].stamp;
	if (stamp == expected)
		return true;

	struct failure failure =
		failure_make(CLASS_MISCOMPARE, "kernel.receipt", "the kernel %s %s, though the driver reported success",
			     pending->kernel,
			     stamp ? "did not run each of its work-groups exactly once" : "left no sign of having run");
	failure.expected = known(expected);
	failure.actual = known(stamp);
	lane_report(lane, &failure);
	return false;
}

int kernel_collect(struct lane *lane)
{
	const uint32_t count = lane->launch_count;
	lane->launch_count = 0;
	memset(lane->receipts, 0, sizeof lane->receipts);
	int r = LANE_ENQUEUE(lane, 0, clEnqueueReadBuffer, lane->receipt_buffer, CL_FALSE, 0, sizeof lane->receipts,
			     lane->receipts);
	if (r == 0)
		r = lane_wait(lane);
	for (uint32_t i = 0; i < count && r == 0; i++)
		if (!receipt_is_whole(lane, &lane->launches[i]))
			r = -EBADMSG;
	return r;
}

int kernel_run(struct lane *lane, const struct kernel_source *kernel, const struct block *block, const void *job,
	       uint32_t tiles)
{
	const int r = kernel_launch(lane, kernel, block, job, tiles);
	return r < 0 ? r : kernel_collect(lane);
}

int kernel_probe(struct lane *lane)
{
	return launch_widest_grid(lane, lane->context->kernels[0].source);
}
