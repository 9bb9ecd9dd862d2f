/* The load of `heat`, which `pulse` switches on and off. */
#pragma once

#include "harness/round.h"

int heat_passes(struct round *round, uint32_t pass_count);
int heat_round(struct round *round);
