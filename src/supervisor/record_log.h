/* Writes failure records to the log, with fields for journalctl. */
#pragma once

#include "model/run.h"

/* Logs one of the run's records with its fields. `device` is NULL if it concerns the run as a whole. */
void record_log_write(const struct run *run, const struct run_device *device, const struct failure *record);
