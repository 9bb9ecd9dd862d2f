/* A sample is one device at one moment: its totals, and its rates since the sample before. */
#pragma once

#include "base/clock.h"
#include "model/run.h"

/* Work is counted when its round ends, so a rate over less tested time than this would be far off. */
#define MIN_RATE_WINDOW SECOND

/* Makes the next sample the first whose rates count from now, as when a run is resumed. */
void samples_restart(struct run *run);
/* One for each device that is still being tested, or was when the last were taken. */
json_t *samples_take(struct run *run, time_t now);
