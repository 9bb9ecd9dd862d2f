/* Sets up the groups of devices that `peer` and `subdevices` run on. A group is opened only if its workload runs. */
#pragma once

#include "opencl/target_list.h"
#include "worker/worker.h"

/* Takes the assignment's peers from the list. The worker's own target must have been found. */
void group_setup_find_peers(struct worker *worker, const struct target_list *list);
/* Why the worker's peers rule the kind out, or NULL. */
const char *group_setup_peer_skip_reason(const struct worker *worker, const struct workload *workload,
					 const struct memory_kind *kind);

/* Does nothing the second time. A group that cannot be had stays closed, and has a skip reason. */
int group_setup_open(struct worker *worker, enum group_kind kind);
int group_setup_close(struct worker *worker);
