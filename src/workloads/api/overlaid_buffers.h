#pragma once

#include "harness/verify/shadow_buffer.h"

/* Makes buffers over an SVM block, its interior and plain memory, and passes data both ways through each. */
int try_overlaid_buffers(struct round *round);
