#pragma once

#include "model/run.h"

/* Adds to the run the devices of the inventory that its plan selects, and a incomplete reason for each wish that none
 * meets. */
void device_selection_apply(struct run *run, const json_t *inventory);
