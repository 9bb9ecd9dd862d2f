/* What `peer` and `subdevices` try on a group of devices. Each trial allocates, checks and frees its own memory. */
#pragma once

#include "harness/group_round.h"

/* One round: each trial that the round's kind allows. */
int trials_run(struct round *round, struct device_group *group);
