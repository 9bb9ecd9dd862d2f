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

static int report_build_failure(struct queues *queues, const char *call, cl_program program, cl_int status)
{
	cl_device_id device = queues->context->target->handle;
	size_t size = 0;
	if (clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) != CL_SUCCESS)
		size = 0;
	char *log = heap_zeroed(size + 1, 1);
	if (clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL) != CL_SUCCESS)
		log[0] = '\0';
	struct failure failure =
		failure_make(call, "%s returned %s (%d): %s", call, opencl_status_name(status), status, log);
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

static cl_int compile(struct queues *queues, cl_program program, const char *options)
{
	const struct target *target = queues->context->target;
	const cl_device_id *device = target->is_in_group ? NULL : &target->handle;
	activity_enter_call(queues->activity, "clBuildProgram");
	const cl_int status = clBuildProgram(program, device ? 1 : 0, device, options, NULL, NULL);
	activity_leave_call(queues->activity);
	return status;
}

static int discard(struct queues *queues, cl_program *program)
{
	const int r = QUEUES_CALL(queues, clReleaseProgram, *program);
	*program = NULL;
	return r;
}

/* A trial that the compiler refuses leaves no program. Any other error is a failure, as in every build. */
static int judge_build(struct queues *queues, cl_program *program, cl_int status, bool is_trial)
{
	if (is_trial && (status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BINARY))
		return discard(queues, program);
	return status == CL_SUCCESS ? 0 : report_build_failure(queues, "clBuildProgram", *program, status);
}

/* Replaces a program that has only its source by an executable, in two steps. */
static int compile_and_link(struct queues *queues, cl_program *program, const char *options)
{
	const struct context *context = queues->context;
	const cl_device_id *device = &context->target->handle;
	activity_enter_call(queues->activity, "clCompileProgram");
	cl_int status = clCompileProgram(*program, 1, device, options, 0, NULL, NULL, NULL, NULL);
	activity_leave_call(queues->activity);
	if (status != CL_SUCCESS)
		return report_build_failure(queues, "clCompileProgram", *program, status);

	cl_program compiled = *program;
	if (QUEUES_CREATE(queues, *program, clLinkProgram, context->handle, 1, device, NULL, 1, &compiled, NULL, NULL) <
	    0)
		return -EIO;
	return discard(queues, &compiled);
}

static int build_source(struct queues *queues, const struct program_source *source, bool with_ptx, cl_program *program)
{
	const struct context *context = queues->context;
	char options[512];
	write_options(context->target, source->dialect, options, sizeof options);
	if (with_ptx)
		TEXT_APPEND(options, " -DHAS_PTX");
	if (source->options)
		TEXT_APPEND(options, " %s", source->options);
	const char *parts[] = { prelude, source->header, source->body };
	if (QUEUES_CREATE(queues, *program, clCreateProgramWithSource, context->handle, COUNT_OF(parts), parts, NULL) <
	    0)
		return -EIO;
	if (source->origin == PROGRAM_LINKED)
		return compile_and_link(queues, program, options);
	return judge_build(queues, program, compile(queues, *program, options), with_ptx);
}

/* Releases the program for its binary, which has two zero bytes after it. The caller frees that, after an error too. */
static int exchange_for_binary(struct queues *queues, cl_program *program, char **binary, size_t *size)
{
	if (QUEUES_CALL(queues, clGetProgramInfo, *program, CL_PROGRAM_BINARY_SIZES, sizeof *size, size, NULL) < 0)
		return -EIO;
	*binary = heap_zeroed(*size + 2, 1);
	const int r =
		QUEUES_CALL(queues, clGetProgramInfo, *program, CL_PROGRAM_BINARIES, sizeof *binary, binary, NULL);
	return r < 0 ? r : discard(queues, program);
}

static int create_from_binary(struct queues *queues, const char *binary, size_t size, cl_program *program)
{
	const struct context *context = queues->context;
	return QUEUES_CREATE(queues, *program, clCreateProgramWithBinary, context->handle, 1, &context->target->handle,
			     &size, (const unsigned char **)&binary, NULL);
}

/* A driver may have no binary to give, and then there is no program. */
static int reload(struct queues *queues, cl_program *program)
{
	char *binary = NULL;
	size_t size = 0;
	int r = exchange_for_binary(queues, program, &binary, &size);
	if (r == 0 && size > 0)
		r = create_from_binary(queues, binary, size, program);
	free(binary);
	return r < 0 || !*program ? r : judge_build(queues, program, compile(queues, *program, ""), false);
}

/* The text has room for one more byte. False if it is no PTX for sm_90, or has lost the marked instructions. */
static bool retarget_ptx(char *text)
{
	static const char target[] = ".target sm_90";
	static const char mark[] = "//sm_90a";
	char *place = strstr(text, target);
	if (!place || !strstr(text, mark))
		return false;
	place += strlen(target);
	memmove(place + 1, place, strlen(place) + 1);
	*place = 'a';
	while ((place = strstr(place, mark)))
		memset(place, ' ', strlen(mark));
	return true;
}

/*
 * NVIDIA's OpenCL compiler has no option for the target sm_90a. But its program binary is PTX text, which can be given
 * that target and loaded again. Instructions that need it are comments until then.
 */
static int reload_for_sm_90a(struct queues *queues, cl_program *program)
{
	/* So that two work-groups fit a compute unit, and one can multiply while the other waits. */
	const char *options = "-cl-nv-maxrregcount=128";
	char *text = NULL;
	size_t size = 0;
	int r = exchange_for_binary(queues, program, &text, &size);
	if (r == 0 && retarget_ptx(text))
		r = create_from_binary(queues, text, size + 1, program);
	free(text);
	return r < 0 || !*program ? r : judge_build(queues, program, compile(queues, *program, options), true);
}

int program_build(struct queues *queues, struct built_kernel *built)
{
	const struct target *target = queues->context->target;
	const struct program_source *source = built->source->program;
	if (source->origin == PROGRAM_LINKED && !target->has_linker)
		return 0;
	int r = 0;
	if (source->ptx != PTX_NONE && target->language.may_have_ptx)
		r = build_source(queues, source, true, &built->program);
	if (r == 0 && built->program && source->ptx == PTX_SM_90A)
		r = reload_for_sm_90a(queues, &built->program);
	built->has_ptx = built->program != NULL;
	if (r == 0 && !built->program && (source->ptx == PTX_NONE || source->ptx == PTX_OPTIONAL))
		r = build_source(queues, source, false, &built->program);
	if (r == 0 && source->origin == PROGRAM_FROM_BINARY)
		r = reload(queues, &built->program);
	built->group_size = target->group_size;
	return r == 0 && built->program && source->widest_groups
		       ? find_widest_group(queues, built->program, &built->group_size)
		       : r;
}
