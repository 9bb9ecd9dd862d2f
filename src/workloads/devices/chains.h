#pragma once

#include "harness/group_round.h"

/* All devices walk and reverse chains of pointers, one after the other. */
int chain_trial(const struct group_round *shared);
