/* The threads that take rounds from the schedule and run them. */
#pragma once

#include <semaphore.h>

#include "worker/schedule.h"
#include "worker/worker.h"

struct thread_pool {
	struct worker *worker;
	struct worker_thread *threads;
	uint32_t started;
	sem_t finished;
};

/* Starts the clock and the plan's threads. */
void thread_pool_start(struct thread_pool *pool, struct worker *worker, struct schedule *schedule);
/* Returns when the schedule is over. When the context breaks it returns -EIO, and the threads may still use `pool`. */
int thread_pool_wait(struct thread_pool *pool);
