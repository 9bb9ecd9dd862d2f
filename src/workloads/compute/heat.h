/* The load of `heat`, which `pulse` switches on and off. */
#pragma once

#include "harness/round.h"

/* Without matrix units, the arithmetic on each word has to be tuned to the card under a steady load. */
bool heat_needs_tuning(const struct round *round);
int heat_passes(struct round *round, uint32_t pass_count);
int heat_round(struct round *round);
