#pragma once

#include "harness/group_round.h"

/* Two devices take turns on the same blocks, with every kind of command. */
int handover_trial(const struct group_round *shared);
