/* Finds the fewest of a round's commands that still fail. Each trial has a worker of its own, so a crash counts too. */
#pragma once

#include "cli/replay_worker.h"

/* Gives what `replay --json` prints as `minimized`. -ESRCH, with the reason, if the steps do not fail on their own. */
int shrink_round(const struct assignment *assignment, const struct replay_round *round, json_t **smallest,
		 struct error *error);
