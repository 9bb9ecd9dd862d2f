/* Chooses a run's devices from the inventory. */
#pragma once

#include "model/run.h"

/* Adds the devices that the plan selects, and an incomplete reason for each selector that matches none. */
void device_selection_apply(struct run *run, const json_t *inventory);
