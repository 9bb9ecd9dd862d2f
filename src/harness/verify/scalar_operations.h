/* The operations outside the matrix units, and what the host expects of each. */
#pragma once

#include "harness/verify/operation.h"
#include "kernels/scalar.h"

extern const struct kernel_source scalar_kernel;
extern const struct operation scalar_operations[SCALAR_CODES];
