/* Records a failing round of any workload, and shrinks its calls to a program. Each trial compiles and runs one. */
#pragma once

#include "cli/repro/reproducer.h"

/* -ESRCH, with the reason, if no program shows the failure. */
int reproducer_from_trace(const struct reproducer_goal *goal, struct reproducer *result, struct error *error);
