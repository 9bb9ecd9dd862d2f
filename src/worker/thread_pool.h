#pragma once

#include "worker/soak.h"

/* Runs the schedule on the plan's threads. When the context breaks it returns -EIO without waiting for them. */
int thread_pool_run(struct soak *soak);
