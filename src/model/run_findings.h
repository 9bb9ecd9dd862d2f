/* A run's records, gathered by their cause, so that one stuck bit is told once and not for each round that met it. */
#pragma once

#include "model/run.h"

/*
 * A new array for a device, or with the id "" for what belongs to no device. What fails the run comes first, the
 * decisive finding before all; then warnings; and last one finding for all the driver's harmless ones.
 */
json_t *run_findings(const struct run *run, const char *device_id);
