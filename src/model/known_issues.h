/* What the plan's known issues do to a run: they skip pairs and excuse records. */
#pragma once

#include "model/run.h"

/* Skips the pairs that a line says to. */
void known_issues_skip_pairs(const struct plan *plan, struct run_device *device);
/* Makes it a warning that never fails the run, if a line expects it. `device` is NULL for a record of the whole run. */
void known_issues_excuse(const struct plan *plan, const struct run_device *device, struct failure *failure);
/* Sets `known_issues` in the run's JSON if the plan has any, and `broken_checks` if the JSON lacks some records. */
void known_issues_write(const struct run *run, json_t *object);
