/*
 * Acceptance limits: a JSON object with a member for each model, such as {"min_sweep_bytes_per_second": 2.7e12,
 * "max_core_celsius": 80}. A key is min_ or max_ and one of the figures of model/measures.h.
 */
#pragma once

#include "base/error.h"
#include "model/run.h"

/* Letter case and blanks at the ends make no difference. NULL if there is no such model. */
json_t *limits_of_model(json_t *limits, const char *model);
/* The figure that a key bounds, or NULL. */
const struct figure *limit_figure(const char *key);
/* Refuses unknown keys, values that are no amounts, and a minimum above its maximum. */
int limits_check(json_t *limits, struct error *error);

/* NAN if the run has not measured it. */
double run_device_figure(const struct run_device *device, const struct figure *figure);
/* Makes a record of each figure that is outside the plan's limits, and returns their number. The verdict sees to what
 * was not measured. */
size_t limits_judge(const struct plan *plan, const struct run_device *device, struct failure records[FIGURE_COUNT]);
