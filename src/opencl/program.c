#include "opencl/program.h"

#include <errno.h>
#include <stdlib.h>

#include "base/heap.h"
#include "base/text.h"

static const char prelude[] = {
#include "kernels/pattern.h.inc"
#include "kernels/receipt.h.inc"
	0
};

static int report_build_failure(struct queues *queues, cl_program program, cl_int status)
{
	cl_device_id device = queues->context->target->handle;
	size_t size = 0;
	if (clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) != CL_SUCCESS)
		size = 0;
	char *log = heap_zeroed(size + 1, 1);
	if (clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL) != CL_SUCCESS)
		log[0] = '\0';
	struct failure failure = failure_make("clBuildProgram", "clBuildProgram returned %s (%d): %s",
					      opencl_status_name(status), status, log);
	free(log);
	return context_break(queues->context, queues->activity, &failure);
}

static void write_options(const struct target *target, enum dialect dialect, char *options, size_t room)
{
	const struct language *language = &target->language;
	const bool rich = dialect != DIALECT_CLASSIC;
	const struct {
		bool holds;
		const char *macro;
	} features[] = {
		{ language->int64_atomics, "HAS_INT64_ATOMICS" },
		{ rich && language->device_scope, "HAS_DEVICE_SCOPE" },
		{ rich && language->acquire_release, "HAS_ACQUIRE_RELEASE" },
		{ rich && language->sequential_consistency, "HAS_SEQUENTIAL_CONSISTENCY" },
		{ rich && language->generic_pointers, "HAS_GENERIC_POINTERS" },
		{ rich && language->program_variables, "HAS_PROGRAM_VARIABLES" },
		{ rich && language->halves, "HAS_HALVES" },
		{ rich && language->doubles, "HAS_DOUBLES" },
		{ dialect == DIALECT_HOST_ATOMICS, "SHARED_WITH_HOST" },
	};
	text_format(options, room, "-DGROUP_SIZE=%u", target->group_size);
	for (size_t i = 0; i < COUNT_OF(features); i++)
		if (features[i].holds)
			text_append(options, room, " -D%s", features[i].macro);
	if (rich && language->standard)
		text_append(options, room, " -cl-std=%s", language->standard);
}

static int find_widest_group(struct queues *queues, cl_program program, uint32_t *group_size)
{
	const struct target *target = queues->context->target;
	cl_kernel kernels[MAX_KERNELS];
	cl_uint count = 0;
	int r = QUEUES_CALL(queues, clCreateKernelsInProgram, program, MAX_KERNELS, kernels, &count);
	*group_size = target->widest_group;
	for (cl_uint i = 0; i < count && r == 0; i++) {
		size_t allowed = 0;
		r = QUEUES_CALL(queues, clGetKernelWorkGroupInfo, kernels[i], target->handle, CL_KERNEL_WORK_GROUP_SIZE,
				sizeof allowed, &allowed, NULL);
		*group_size = (uint32_t)smaller(*group_size, allowed);
		if (r == 0)
			r = QUEUES_CALL(queues, clReleaseKernel, kernels[i]);
	}
	return r;
}

int program_build(struct queues *queues, const struct program_source *source, cl_program *program, uint32_t *group_size)
{
	const struct context *context = queues->context;
	char options[512];
	write_options(context->target, source->dialect, options, sizeof options);
	const char *parts[] = { prelude, source->header, source->body };
	if (QUEUES_CREATE(queues, *program, clCreateProgramWithSource, context->handle, COUNT_OF(parts), parts, NULL) <
	    0)
		return -EIO;
	activity_enter_call(queues->activity, "clBuildProgram");
	const cl_int status = clBuildProgram(*program, 1, &context->target->handle, options, NULL, NULL);
	activity_leave_call(queues->activity);
	if (status != CL_SUCCESS)
		return report_build_failure(queues, *program, status);
	*group_size = context->target->group_size;
	return source->widest_groups ? find_widest_group(queues, *program, group_size) : 0;
}
