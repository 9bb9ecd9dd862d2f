/*
 * Shrinks a round that is a list of commands, as those of fill, copy and random are. That gives the shortest programs.
 * Each trial has a worker of its own, so a crash counts too, and only the last step needs a compiler.
 */
#pragma once

#include "cli/repro/reproducer.h"

/* -ESRCH if the steps do not fail on their own. If only their program does not, `result` still has the steps. */
int reproducer_from_script(const struct reproducer_goal *goal, struct reproducer *result, struct error *error);
