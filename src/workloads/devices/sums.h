#pragma once

#include "harness/group_round.h"

/* All devices add to the same counters: at once where the kind allows it, else in turn. */
int sum_trial(const struct group_round *shared);
