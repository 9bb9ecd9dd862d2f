/* The documents that `svmsoak workloads --json` and `svmsoak devices --json` are made from. */
#pragma once

#include <jansson.h>

#include "model/activity.h"

/* The workloads and memory kinds that this worker has. Loads no driver. */
json_t *inventory_catalog(void);
/* The devices, what each can run, and advice on why a GPU may be missing. */
json_t *inventory_devices(struct activity *activity);
