/* Turns a failing round into the fewest commands that still fail, and into a program, by whichever way suits it. */
#pragma once

#include "cli/repro/reproducer.h"

/* Gives what `replay --json` prints as `minimized`, or NULL. Unless that has a program, `error` says why not. */
json_t *minimize(const struct reproducer_goal *goal, struct error *error);
