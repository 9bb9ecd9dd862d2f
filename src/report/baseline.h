/* Acceptance limits from the runs of known-good cards. */
#pragma once

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "base/maybe.h"

#define USUAL_MARGINS "10% to 20%" /* by how much each figure varies on a sound card */

/* Adds the figures of a saved run's devices to the object `models`. Refuses a run that is not known to be good. */
int baseline_add(json_t *models, const json_t *run, struct error *error);
/* Prints a limits file. Minimums lie `margin_hundredths` of a percent below the lowest figure, if that is known. */
void report_baseline(json_t *models, struct maybe margin_hundredths, FILE *out);
