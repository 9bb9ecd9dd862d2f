#pragma once

#include "workloads/mirror.h"

/* Makes buffers over an SVM block, its interior and plain memory, and passes data both ways through each. */
int try_overlaid_buffers(struct round *round);
