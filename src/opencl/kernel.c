#include "opencl/kernel.h"

#include <assert.h>
#include <errno.h>

#include "opencl/kinds.h"
#include "opencl/program.h"

static size_t find_kernel(const struct context *context, const struct kernel_source *kernel)
{
	size_t index = 0;
	while (index < context->kernel_count && context->kernels[index].source != kernel)
		index++;
	return index;
}

uint32_t kernel_group_size(const struct lane *lane, const struct kernel_source *kernel)
{
	return lane->context->kernels[find_kernel(lane->context, kernel)].group_size;
}

int kernel_object(struct lane *lane, const struct kernel_source *kernel, const struct block *block, cl_kernel *object)
{
	const size_t index = find_kernel(lane->context, kernel);
	assert(index < lane->context->kernel_count);
	cl_kernel *kept = &lane->kernels[2 * index + (block->buffer != NULL)];
	const int r =
		*kept ? 0
		      : LANE_CREATE(lane, *kept, clCreateKernel, lane->context->kernels[index].program, kernel->name);
	*object = *kept;
	return r;
}

int kernel_forget(struct lane *lane, const struct kernel_source *kernel)
{
	cl_kernel *kept = &lane->kernels[2 * find_kernel(lane->context, kernel)];
	for (size_t i = 0; i < 2; i++) {
		if (lane->context->broken || (kept[i] && LANE_CALL(lane, clReleaseKernel, kept[i]) < 0))
			return -EIO;
		kept[i] = NULL;
	}
	return 0;
}

static int set_arguments(struct lane *lane, const struct kernel_source *source, cl_kernel kernel,
			 const struct block *block, const struct launch *launch)
{
	/* Kernels on several queues must not share a buffer that they might write. */
	const bool bare = source->gives_no_receipt;
	if (block_bind(lane, (struct place){ block, 0 }, kernel, 0) < 0 ||
	    LANE_CALL(lane, clSetKernelArg, kernel, 1, sizeof(cl_mem), bare ? NULL : &lane->table_buffer) < 0 ||
	    LANE_CALL(lane, clSetKernelArg, kernel, 2, sizeof(cl_mem), bare ? NULL : &lane->receipt_buffer) < 0)
		return -EIO;
	return LANE_CALL(lane, clSetKernelArg, kernel, 3, sizeof *launch, launch);
}

static int launch_grid(struct lane *lane, const struct kernel_source *source, const struct block *block,
		       const void *job, struct launch launch)
{
	static const struct receipt blank[LANE_MOST_LAUNCHES];
	assert(lane->launch_count < LANE_MOST_LAUNCHES);
	launch.slot = lane->launch_count;
	launch.nonce = (uint32_t)stream_word(0, lane->nonce++) | 1;
	if (source->program->widest_groups)
		launch.groups = source->program->widest_groups;
	cl_kernel kernel = NULL;
	if (kernel_object(lane, source, block, &kernel) < 0 ||
	    set_arguments(lane, source, kernel, block, &launch) < 0 ||
	    LANE_CALL(lane, clSetKernelArg, kernel, 4, source->job_size, job) < 0)
		return -EIO;

	int r = 0;
	if (lane->launch_count == 0 && !source->gives_no_receipt)
		r = LANE_ENQUEUE(lane, 0, clEnqueueWriteBuffer, lane->receipt_buffer, CL_FALSE, 0, sizeof blank, blank);
	const size_t group_size = kernel_group_size(lane, source);
	const size_t grid_size = group_size * launch.groups;
	if (r == 0)
		r = LANE_ENQUEUE(lane, CL_COMMAND_NDRANGE_KERNEL, clEnqueueNDRangeKernel, kernel, 1, NULL, &grid_size,
				 &group_size);
	if (r == 0 && !source->gives_no_receipt)
		lane->launches[lane->launch_count++] = (struct pending_launch){ source->name, launch };
	return r;
}

/*
 * PoCL 3.1 aborts if threads launch one kernel with ever wider grids, so the widest goes first, with nothing to do.
 * Drivers that compile at the first launch get that over with too.
 */
static int launch_widest_grid(struct lane *lane, const struct kernel_source *kernel)
{
	static const uint64_t zeros[32];
	assert(kernel->job_size <= sizeof zeros);
	const struct block unused = { .kind = &plain_buffer, .buffer = lane->relay_buffer };
	cl_kernel object = NULL;
	int r = kernel_object(lane, kernel, &unused, &object);
	for (cl_uint i = 0; r == 0 && kernel->more_parameters && kernel->more_parameters[i]; i++)
		r = kernel->more_parameters[i] == POINTER_PARAMETER
			    ? block_bind(lane, (struct place){ &unused, 0 }, object, FIRST_EXTRA_PARAMETER + i)
			    : LANE_CALL(lane, clSetKernelArg, object, FIRST_EXTRA_PARAMETER + i,
					kernel->more_parameters[i], zeros);
	if (r == 0)
		r = launch_grid(lane, kernel, &unused, zeros, (struct launch){ .groups = MOST_GROUPS });
	return r < 0 ? r : kernel_collect(lane);
}

static int build_or_share_program(struct lane *lane, struct built_kernel *built)
{
	const struct context *context = lane->context;
	for (size_t i = 0; i < context->kernel_count; i++)
		if (context->kernels[i].source->program == built->source->program) {
			built->program = context->kernels[i].program;
			built->group_size = context->kernels[i].group_size;
			return LANE_CALL(lane, clRetainProgram, built->program);
		}
	return program_build(lane, built->source->program, &built->program, &built->group_size);
}

int kernel_prepare(struct lane *lane, const struct kernel_source *kernel)
{
	struct context *context = lane->context;
	if (find_kernel(context, kernel) < context->kernel_count)
		return 0;
	assert(context->kernel_count < MOST_KERNELS);

	activity_set_state(lane->activity, ACTIVITY_COMPILING);
	struct built_kernel built = { .source = kernel };
	int r = build_or_share_program(lane, &built);
	if (r == 0) {
		context->kernels[context->kernel_count] = built;
		context->kernel_count++;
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
