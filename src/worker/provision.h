/* Takes the budget's memory and gives it back. Only the first thread runs meanwhile. */
#pragma once

#include "worker/soak.h"

/* Divides the budget. -ENOMEM if there is nothing to test with; the supervisor has been told why. */
int provision_plan(struct soak *soak);
/* One of each kind, and then all the others. Each is tested as it arrives. */
int provision_first_plots(struct soak *soak);
int provision_other_plots(struct soak *soak);
/* The last look at every plot, so that nothing is freed unverified. */
int provision_verify_field(struct soak *soak);
int provision_release_field(struct soak *soak);
