#include "opencl/kernel.h"

#include <assert.h>
#include <errno.h>

#include "opencl/kinds.h"
#include "opencl/program.h"
#include "opencl/trace/trace.h"

static size_t find_kernel(const struct context *context, const struct kernel_source *kernel)
{
	size_t index = 0;
	while (index < context->kernel_count && context->kernels[index].source != kernel)
		index++;
	return index;
}

uint32_t kernel_group_size(const struct queues *queues, const struct kernel_source *kernel)
{
	return queues->context->kernels[find_kernel(queues->context, kernel)].group_size;
}

bool kernel_has_ptx(const struct context *context, const struct kernel_source *kernel)
{
	const size_t index = find_kernel(context, kernel);
	return index < context->kernel_count && context->kernels[index].source == kernel &&
	       context->kernels[index].has_ptx;
}

cl_program kernel_program(const struct context *context, const struct kernel_source *kernel)
{
	const size_t index = find_kernel(context, kernel);
	return index < context->kernel_count && context->kernels[index].source == kernel
		       ? context->kernels[index].program
		       : NULL;
}

int kernel_object(struct queues *queues, const struct kernel_source *kernel, const struct block *block,
		  cl_kernel *object)
{
	const size_t index = find_kernel(queues->context, kernel);
	assert(index < queues->context->kernel_count);
	cl_kernel *cached = &queues->kernels[2 * index + (block->buffer != NULL)];
	const int r = *cached ? 0
			      : QUEUES_CREATE(queues, *cached, clCreateKernel, queues->context->kernels[index].program,
					      kernel->name);
	*object = *cached;
	return r;
}

int kernel_forget(struct queues *queues, const struct kernel_source *kernel)
{
	cl_kernel *cached = &queues->kernels[2 * find_kernel(queues->context, kernel)];
	for (size_t i = 0; i < 2; i++) {
		if (queues->context->broken || (cached[i] && QUEUES_CALL(queues, clReleaseKernel, cached[i]) < 0))
			return -EIO;
		cached[i] = NULL;
	}
	return 0;
}

static int set_arguments(struct queues *queues, const struct kernel_source *source, cl_kernel kernel,
			 const struct block *block, const struct launch *launch)
{
	/* Kernels on several queues must not share a buffer that they might write. */
	const bool bare = source->gives_no_receipt;
	if (block_bind(queues, (struct place){ block, 0 }, kernel, 0) < 0 ||
	    QUEUES_CALL(queues, clSetKernelArg, kernel, 1, sizeof(cl_mem), bare ? NULL : &queues->table_buffer) < 0 ||
	    QUEUES_CALL(queues, clSetKernelArg, kernel, 2, sizeof(cl_mem), bare ? NULL : &queues->receipt_buffer) < 0)
		return -EIO;
	return QUEUES_CALL(queues, clSetKernelArg, kernel, 3, sizeof *launch, launch);
}

static int launch_grid(struct queues *queues, const struct kernel_source *source, const struct block *block,
		       const void *job, struct launch launch)
{
	static const struct receipt blank[QUEUES_MAX_LAUNCHES];
	assert(queues->launch_count < QUEUES_MAX_LAUNCHES);
	launch.slot = queues->launch_count;
	launch.nonce = (uint32_t)stream_word(0, queues->nonce++) | 1;
	if (source->program->widest_groups)
		launch.groups = source->program->widest_groups;
	cl_kernel kernel = NULL;
	if (kernel_object(queues, source, block, &kernel) < 0 ||
	    set_arguments(queues, source, kernel, block, &launch) < 0 ||
	    QUEUES_CALL(queues, clSetKernelArg, kernel, 4, source->job_size, job) < 0)
		return -EIO;

	int r = 0;
	if (queues->launch_count == 0 && !source->gives_no_receipt)
		r = QUEUES_ENQUEUE(queues, 0, clEnqueueWriteBuffer, queues->receipt_buffer, CL_FALSE, 0, sizeof blank,
				   blank);
	const size_t group_size = kernel_group_size(queues, source);
	const size_t grid_size = group_size * launch.groups;
	if (r == 0)
		r = QUEUES_ENQUEUE(queues, CL_COMMAND_NDRANGE_KERNEL, clEnqueueNDRangeKernel, kernel, 1, NULL,
				   &grid_size, &group_size);
	trace_launch_uses(TABLE_PARAMETER, TRACE_READS, 0, QUEUES_TABLE_BYTES);
	if (block->buffer == queues->staging_buffer)
		trace_launch_uses(DATA_PARAMETER, TRACE_UNUSED, 0, 0);
	if (r == 0 && !source->gives_no_receipt)
		queues->launches[queues->launch_count++] = (struct pending_launch){ source->name, launch };
	return r;
}

/*
 * PoCL 3.1 aborts if threads launch one kernel with ever wider grids, so the widest goes first, with nothing to do.
 * It also makes drivers that compile at the first launch do so now.
 */
static int launch_widest_grid(struct queues *queues, const struct kernel_source *kernel)
{
	if (kernel->launch_idle)
		return kernel->launch_idle(queues, kernel);
	static const uint64_t zeros[32];
	assert(kernel->job_size <= sizeof zeros);
	const struct block unused = { .kind = &plain_buffer, .buffer = queues->staging_buffer };
	cl_kernel object = NULL;
	int r = kernel_object(queues, kernel, &unused, &object);
	for (cl_uint i = 0; r == 0 && kernel->more_parameters && kernel->more_parameters[i]; i++)
		r = kernel->more_parameters[i] == POINTER_PARAMETER
			    ? block_bind(queues, (struct place){ &unused, 0 }, object, FIRST_EXTRA_PARAMETER + i)
			    : QUEUES_CALL(queues, clSetKernelArg, object, FIRST_EXTRA_PARAMETER + i,
					  kernel->more_parameters[i], zeros);
	if (r == 0)
		r = launch_grid(queues, kernel, &unused, zeros, (struct launch){ .groups = MAX_GROUPS });
	return r < 0 ? r : kernel_collect(queues);
}

static int build_or_share_program(struct queues *queues, struct built_kernel *built)
{
	const struct context *context = queues->context;
	for (size_t i = 0; i < context->kernel_count; i++)
		if (context->kernels[i].source->program == built->source->program) {
			built->program = context->kernels[i].program;
			built->group_size = context->kernels[i].group_size;
			built->has_ptx = context->kernels[i].has_ptx;
			return built->program ? QUEUES_CALL(queues, clRetainProgram, built->program) : 0;
		}
	return program_build(queues, built);
}

int kernel_prepare(struct queues *queues, const struct kernel_source *kernel)
{
	struct context *context = queues->context;
	if (find_kernel(context, kernel) < context->kernel_count)
		return 0;
	assert(context->kernel_count < MAX_KERNELS);

	activity_set_state(queues->activity, ACTIVITY_COMPILING);
	struct built_kernel built = { .source = kernel };
	int r = build_or_share_program(queues, &built);
	if (r == 0) {
		context->kernels[context->kernel_count] = built;
		context->kernel_count++;
		r = built.program ? launch_widest_grid(queues, kernel) : 0;
	}
	activity_set_state(queues->activity, ACTIVITY_BUSY);
	return r == -EBADMSG ? 0 : r;
}

int kernel_send_table(struct queues *queues, size_t bytes)
{
	return QUEUES_ENQUEUE(queues, 0, clEnqueueWriteBuffer, queues->table_buffer, CL_FALSE, 0, bytes, queues->table);
}

int kernel_launch_groups(struct queues *queues, const struct kernel_source *kernel, const struct block *block,
			 const void *job, uint32_t tiles, uint32_t groups)
{
	return launch_grid(queues, kernel, block, job, (struct launch){ .groups = groups, .tiles = tiles });
}

int kernel_launch(struct queues *queues, const struct kernel_source *kernel, const struct block *block, const void *job,
		  uint32_t tiles)
{
	return kernel_launch_groups(queues, kernel, block, job, tiles, (uint32_t)smaller(tiles, MAX_GROUPS));
}

int kernel_launch_within(struct queues *queues, const struct kernel_source *kernel, const struct block *block,
			 uint64_t bytes, const void *job, uint32_t tiles)
{
	const int r = kernel_launch(queues, kernel, block, job, tiles);
	trace_launch_uses(DATA_PARAMETER, TRACE_CHANGES, 0, bytes);
	return r;
}

static bool receipt_is_whole(const struct queues *queues, const struct pending_launch *pending)
{
	const struct launch *launch = &pending->launch;
	const uint64_t tiles = launch->tiles;
	const uint32_t expected = (uint32_t)(launch->groups + tiles * launch->nonce + tiles * (tiles - 1) / 2);
	const uint32_t stamp = queues->receipts[launch->slot].stamp;
	if (stamp == expected)
		return true;

	trace_expect(&queues->receipts[launch->slot].stamp, &expected, &stamp, sizeof stamp);
	struct failure failure =
		failure_make("kernel.receipt", "the kernel %s %s, though the driver reported success", pending->kernel,
			     stamp ? "did not run each of its work-groups exactly once" : "left no sign of having run");
	failure.expected = known(expected);
	failure.actual = known(stamp);
	queues_report(queues, &failure);
	return false;
}

int kernel_collect(struct queues *queues)
{
	const uint32_t count = queues->launch_count;
	queues->launch_count = 0;
	memset(queues->receipts, 0, sizeof queues->receipts);
	int r = QUEUES_ENQUEUE(queues, 0, clEnqueueReadBuffer, queues->receipt_buffer, CL_FALSE, 0,
			       sizeof queues->receipts, queues->receipts);
	if (r == 0)
		r = queues_wait(queues);
	for (uint32_t i = 0; i < count && r == 0; i++)
		if (!receipt_is_whole(queues, &queues->launches[i]))
			r = -EBADMSG;
	return r;
}

int kernel_run(struct queues *queues, const struct kernel_source *kernel, const struct block *block, const void *job,
	       uint32_t tiles)
{
	const int r = kernel_launch(queues, kernel, block, job, tiles);
	return r < 0 ? r : kernel_collect(queues);
}

int kernel_probe(struct queues *queues)
{
	const struct built_kernel *built = queues->context->kernels;
	while (!built->program)
		built++;
	return launch_widest_grid(queues, built->source);
}
