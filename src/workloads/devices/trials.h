/* What `peer` and `subdevices` try on a group of devices. Each trial allocates, checks and frees its own memory. */
#pragma once

#include "harness/group_round.h"

extern const struct kernel_source chain_kernel, sum_in_turn_kernel, sum_at_once_kernel;
extern const struct kernel_source *const trial_kernels[];

/* Two devices take turns on the same blocks, with every kind of command. */
int handover_trial(const struct group_round *shared);
/* All devices walk and reverse chains of pointers, one after the other. */
int chain_trial(const struct group_round *shared);
/* All devices add to the same counters: at once where the kind allows it, else in turn. */
int sum_trial(const struct group_round *shared);

/* One round: each trial that the round's kind allows. */
int trials_run(struct round *round, struct device_group *group);
