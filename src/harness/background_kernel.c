#include "harness/background_kernel.h"

#include "base/clock.h"
#include "harness/verify/matrix_operations.h"
#include "harness/verify/scalar_operations.h"

#define TIMING_LENGTH (5 * MSEC)

static const struct operation *chosen_operation(const struct context *context)
{
	const struct operation *matrix = matrix_fastest_f16(context);
	return matrix ? matrix : &scalar_operations[FP32_CHAIN];
}

int background_kernel_prepare(struct round *round)
{
	const struct context *context = round->queues->context;
	int r = 0;
	for (size_t i = 0; i < FAST_F16_OPERATIONS && r == 0 && !matrix_fastest_f16(context); i++)
		r = kernel_prepare(round->queues, matrix_operations[i].kernel);
	if (r == 0)
		r = kernel_prepare(round->queues, chosen_operation(context)->kernel);
	uint64_t rate = 0;
	return r < 0 ? r : operation_run(round, chosen_operation(context), TIMING_LENGTH, &rate);
}

int background_kernel_start(struct round *round, uint64_t usec, struct operation_launch *launch)
{
	return operation_start(round, chosen_operation(round->queues->context), usec, launch);
}

int background_kernel_finish(struct round *round, const struct operation_launch *launch)
{
	return operation_finish(round, launch);
}
