/* Judges what a card says of itself, with or without a load. Errors that have been repaired are no fault. */
#pragma once

#include "model/failure.h"

enum {
	MAX_STATE_FAILURES = 12
};

/* Returns how many there are. They are found again in each reading, for as long as the state lasts. */
size_t card_state_judge(const struct reading *reading, struct failure failures[MAX_STATE_FAILURES]);
/* Whether NVLinks are down in a way that absent bridges would explain as well as a fault. */
bool card_state_may_lack_bridges(const struct reading *reading);
/* Whether the card cannot use its NVLinks until the host's fabric manager has set them up. */
bool card_state_awaits_fabric(const struct reading *reading);
