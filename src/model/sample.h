/* A sample is one device at one moment: its totals, and its rates since the sample before. */
#pragma once

#include "model/run.h"

/* Makes the next sample the first whose rates count from now, as when a run is resumed. */
void samples_restart(struct run *run);
/* One for each device that is still being tested, or was when the last were taken. */
json_t *samples_take(struct run *run, time_t now);
