#pragma once

#include "model/run.h"

/* Adds to the run the devices of the inventory that its plan selects, and a shortfall for each wish that none meets. */
void selection_apply(struct run *run, const json_t *inventory);
