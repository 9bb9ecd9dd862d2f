/* Finds the fewest of a round's commands that still fail. Each trial has a worker of its own, so a crash counts too. */
#pragma once

#include "cli/rerun.h"

/*
 * `entry` names the round. Gives an object with the `steps` that are left, in words and as a program in `c`, and how
 * many the round has as `steps_in_round`. -ESRCH, with the reason, if its steps do not fail on their own.
 */
int shrink_round(const struct rerun *rerun, const json_t *entry, json_t **smallest, struct error *error);
