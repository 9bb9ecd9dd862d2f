/* In place of the schedule: runs the rounds that the assignment names, one after the other on the main thread. */
#pragma once

#include "worker/worker.h"

int replay_run(struct worker *worker);
