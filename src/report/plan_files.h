/* The files that a plan names: its limits and its known issues. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "config/plan.h"

/* Reads them into the plan, which then needs plan_release_files(). On error it holds none. */
int plan_files_read(struct plan *plan, const json_t *catalog, struct error *error);
