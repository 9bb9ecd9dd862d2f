/* The part of the args workload that creates buffers over SVM and over plain host memory. */
#pragma once

#include "harness/verify/shadow_buffer.h"

/* Makes buffers over an SVM block, its interior and plain memory, and passes data both ways through each. */
int try_overlaid_buffers(struct round *round);
