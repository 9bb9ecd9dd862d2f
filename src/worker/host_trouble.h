/* Tells a driver call that failed for the host's lack of something from one that is the device's fault. */
#pragma once

#include "model/failure.h"

/* Fits context.report. Adds the failure to the stats, unless the host explains it: then the run is incomplete. */
void host_trouble_report(void *stats, const struct failure *failure);
