/* The threads that take rounds from the schedule and run them. */
#pragma once

#include "worker/schedule.h"
#include "worker/worker.h"

/* Returns when the schedule is over. When the context breaks it returns -EIO without waiting for the threads. */
int thread_pool_run(struct worker *worker, struct schedule *schedule);
