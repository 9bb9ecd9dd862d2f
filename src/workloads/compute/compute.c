#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "harness/verify/matrix_operations.h"
#include "harness/verify/scalar_operations.h"
#include "harness/workload.h"

/* Of a launch. A timed one is long enough that starting it and reading its results take about 1%. */
#define LENGTH (2 * MSEC)
#define TIMED_LENGTH (12 * MSEC)
/* A CPU has few units, and other work to do. */
#define CPU_SHORTENING 8

static const struct {
	const struct operation *operation;
	enum measure measure;
} timed[] = {
	{ &scalar_operations[FP32_CHAIN], MEASURE_FP32 },   { &scalar_operations[FP64_CHAIN], MEASURE_FP64 },
	{ &scalar_operations[INT32_CHAIN], MEASURE_INT32 }, { &matrix_operations[0], MEASURE_MATRIX_F16 },
	{ &matrix_operations[1], MEASURE_MATRIX_F16 },
};

/* `measured` may be NULL. Returns -EBUSY after a stop or a pause. */
static int test_operation(struct round *round, const struct operation *operation, struct maybe *measured)
{
	if (round->state->stopping || round->state->paused)
		return -EBUSY;
	if (!operation_is_available(operation, round->queues->context))
		return 0;
	const uint64_t length = measured ? TIMED_LENGTH : LENGTH;
	const bool is_cpu = device_is_cpu(&round->queues->context->target->device);
	uint64_t rate = 0;
	const int r = operation_run(round, operation, is_cpu ? length / CPU_SHORTENING : length, &rate);
	if (r == 0 && measured)
		*measured = known(larger(rate, measured->value));
	return r;
}

/* A wrong operation does not keep the others from being tested: which ones fail says where the fault is. */
static int compute_round(struct round *round)
{
	int result = 0;
	for (size_t i = 0; i < COUNT_OF(timed) && round->is_alone && result == 0; i++)
		result = test_operation(round, timed[i].operation, &round->measured.of[timed[i].measure]);
	for (size_t i = 0; i < SCALAR_CODES + MATRIX_OPERATIONS && result != -EIO; i++) {
		const int r = test_operation(
			round, i < SCALAR_CODES ? &scalar_operations[i] : &matrix_operations[i - SCALAR_CODES], NULL);
		result = result == 0 || r == -EIO ? r : result;
	}
	return result;
}

static const char *find_unavailable(const struct context *context)
{
	static char note[SENTENCE_SIZE];
	const bool has_mma = kernel_has_ptx(context, &mma_kernel);
	const struct {
		bool is_missing;
		const char *what;
	} parts[] = {
		{ !operation_is_available(&scalar_operations[FP64_FMA], context), "FP64 (no cl_khr_fp64)" },
		{ !operation_is_available(&scalar_operations[FP16_FMA], context), "FP16 (no cl_khr_fp16)" },
		{ !has_mma, "matrix units (the driver does not build PTX mma, the only way to them that is written)" },
		{ has_mma && !kernel_has_ptx(context, &mma_fp8_kernel),
		  "FP8 matrices (the driver does not build them)" },
		{ has_mma && !(kernel_has_ptx(context, &wgmma_kernel) && kernel_has_ptx(context, &wgmma_fp8_kernel)),
		  "wgmma (the driver does not build it for sm_90a)" },
		{ !kernel_has_ptx(context, &scalar_kernel),
		  "the check that every compute unit is reached (kernels cannot tell their unit)" },
	};
	note[0] = '\0';
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (parts[i].is_missing)
			TEXT_APPEND(note, "%s%s", *note ? "; " : "compute leaves out ", parts[i].what);
	return *note ? note : NULL;
}

static const struct kernel_source *const kernels[] = { &scalar_kernel, NULL };

const struct workload workload_compute = {
	.name = "compute",
	.summary = "Run each sort of arithmetic on every compute unit, and compare the units and the host",
	.needs = CAN_RUN_KERNELS,
	.kernels = { kernels, matrix_kernels },
	.alone_usec = 400 * MSEC,
	.on_one_kind = true,
	.is_steered = true,
	.is_unsteady = true,
	.unavailable = find_unavailable,
	.run = compute_round,
};
