/* In place of the schedule: runs the rounds that the assignment names, one after the other. */
#pragma once

#include "worker/worker.h"

/* Before the first OpenCL call. Starts the trace, if the assignment asks for one. */
void replay_begin(const struct worker *worker);
/* Whether it repeats rounds on plain buffers, which in the run may have stood in for most of the SVM. */
bool replay_needs_stand_ins(const struct worker *worker);
int replay_run(struct worker *worker);
