/* The kernels that go over a plot, and the judging of what they found. */
#pragma once

#include "workloads/field.h"

/* The caller holds the plot. */
int passes_run(struct round *round, struct plot *plot, const struct pass *passes, uint32_t count);
/* Its contents are a planted_pattern. */
first_write passes_write_first;
