#pragma once

#include "harness/workload.h"

/* In the order of their turns. Ends with NULL. */
extern const struct workload *const workloads[];
