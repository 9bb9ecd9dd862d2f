/* Faults of kernel objects that were made, or are used again, in some way. A dead object's launches do nothing. */
#include <stdatomic.h>

#include "faults/layer.h"

static cl_icd_dispatch inner;

/* Programs are built by one thread and used by others. */
static _Atomic(cl_program) dead_program;
static _Thread_local cl_kernel dead_kernel;
static _Thread_local cl_kernel retained_kernel;
/* No argument has been set since this thread launched it. */
static _Thread_local cl_kernel just_launched;

static cl_program create_from_binary(cl_context context, cl_uint count, const cl_device_id *devices,
				     const size_t *sizes, const unsigned char **binaries, cl_int *statuses,
				     cl_int *status)
{
	cl_program program =
		inner.clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, status);
	if (fault_fires("dead-binary-program"))
		dead_program = program;
	return program;
}

static cl_program link_program(cl_context context, cl_uint count, const cl_device_id *devices, const char *options,
			       cl_uint input_count, const cl_program *inputs,
			       void(CL_CALLBACK *notify)(cl_program, void *), void *user_data, cl_int *status)
{
	cl_program program =
		inner.clLinkProgram(context, count, devices, options, input_count, inputs, notify, user_data, status);
	if (fault_fires("dead-linked-program"))
		dead_program = program;
	return program;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status)
{
	cl_kernel kernel = inner.clCreateKernel(program, name, status);
	if (program == dead_program)
		dead_kernel = kernel;
	return kernel;
}

static cl_int create_kernels(cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count)
{
	const cl_int status = inner.clCreateKernelsInProgram(program, room, kernels, count);
	if (status == CL_SUCCESS && kernels && fault_fires("dead-kernel-in-program"))
		dead_kernel = kernels[0];
	return status;
}

static cl_kernel clone_kernel(cl_kernel kernel, cl_int *status)
{
	if (!fault_fires("clone-shares-arguments"))
		return inner.clCloneKernel(kernel, status);
	const cl_int retained = inner.clRetainKernel(kernel);
	if (status)
		*status = retained;
	return kernel;
}

static cl_int retain_kernel(cl_kernel kernel)
{
	retained_kernel = kernel;
	return inner.clRetainKernel(kernel);
}

static cl_int release_kernel(cl_kernel kernel)
{
	if (kernel == dead_kernel)
		dead_kernel = NULL;
	if (kernel == retained_kernel && fault_fires("first-release-kills-kernel"))
		dead_kernel = kernel;
	retained_kernel = NULL;
	return inner.clReleaseKernel(kernel);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
	just_launched = NULL;
	return inner.clSetKernelArg(kernel, index, size, value);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
		     const size_t *grid, const size_t *group, EVENT_PARAMETERS)
{
	const bool is_dead = kernel == dead_kernel || (kernel == just_launched && fault_fires("dropped-second-launch"));
	just_launched = kernel;
	return is_dead ? inner.clEnqueueMarkerWithWaitList(queue, EVENT_ARGUMENTS)
		       : inner.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, grid, group, EVENT_ARGUMENTS);
}

void install_kernel_object_faults(cl_icd_dispatch *table)
{
	inner = *table;
	table->clCreateProgramWithBinary = create_from_binary;
	table->clLinkProgram = link_program;
	table->clCreateKernel = create_kernel;
	table->clCreateKernelsInProgram = create_kernels;
	table->clCloneKernel = clone_kernel;
	table->clRetainKernel = retain_kernel;
	table->clReleaseKernel = release_kernel;
	table->clSetKernelArg = set_argument;
	table->clEnqueueNDRangeKernel = launch;
}
