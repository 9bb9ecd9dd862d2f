/* Takes the budget's memory and gives it back. Only the first thread runs meanwhile. */
#pragma once

#include "worker/soak.h"

/* Sizes the pool and grows the field. -ENOMEM if there is nothing to test with; the supervisor has been told why. */
int provision_memory(struct soak *soak);
/* The last look at every plot, so that nothing is freed unverified. */
int provision_verify_field(struct soak *soak);
int provision_release_field(struct soak *soak);
