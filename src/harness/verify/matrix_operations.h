/* The operations of NVIDIA's matrix units, and what the host expects of each. */
#pragma once

#include "harness/verify/operation.h"

/* The first two draw the most power, and the first is the faster. */
enum {
	FAST_F16_OPERATIONS = 2,
	MATRIX_OPERATIONS = 15,
};

extern const struct operation matrix_operations[MATRIX_OPERATIONS];

extern const struct kernel_source mma_kernel, mma_fp8_kernel, wgmma_kernel, wgmma_fp8_kernel;
/* The passes of heat that go with the first operations. */
extern const struct kernel_source matrix_pass_kernels[FAST_F16_OPERATIONS];
/* Both end with NULL. */
extern const struct kernel_source *const matrix_kernels[];
extern const struct kernel_source *const matrix_heat_kernels[];

/* The fastest of the f16 operations that have been prepared and are available, or NULL. */
const struct operation *matrix_fastest_f16(const struct context *context);
