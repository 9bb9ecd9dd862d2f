/* Short trials at start-up, for the quirks that can be tried safely. A version of a driver that lacks one is tested in
 * full. */
#pragma once

#include "opencl/queues.h"

/* Before any other thread uses the context. Leaves a note of SENTENCE_SIZE on the quirks that remain, which may be
 * empty. */
int quirk_probes_run(struct queues *queues, char *note);
