/* Acceptance limits from the runs of known-good cards. */
#pragma once

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

/* Adds the figures of a saved run's devices to the object `models`. Refuses a run that is not known to be good. */
int baseline_add(json_t *models, const json_t *run, struct error *error);
/* Prints a limits file. Minimums lie `margin_hundredths` of a percent below the lowest figure. */
void report_baseline(json_t *models, uint64_t margin_hundredths, FILE *out);
