/* The catalog is what a worker says of itself: its workloads and memory kinds. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "config/plan.h"

/* Refuses a plan that names a workload or kind which does not exist. */
int catalog_check_plan(const json_t *catalog, const struct plan *plan, struct error *error);
