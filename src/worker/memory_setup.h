/* Takes the budget's memory and gives it back. Only the first thread runs meanwhile. */
#pragma once

#include "worker/soak.h"

/* Divides the budget. -ENOMEM if there is nothing to test with; the supervisor has been told why. */
int memory_setup_plan(struct soak *soak);
/* One of each kind, and then all the others. Each is tested as it arrives. */
int memory_setup_first_chunks(struct soak *soak);
int memory_setup_other_chunks(struct soak *soak);
/* The last look at every chunk, so that nothing is freed unverified. */
int memory_setup_verify_resident(struct soak *soak);
int memory_setup_release_resident(struct soak *soak);
