/* What a process holds, and how the scheduler treats it. */
#pragma once

#include "model/reading.h"

/* Sets the worker's part of a reading, as far as `folder`, such as /proc/123, tells it. `pci` names the card. */
void process_read(const char *folder, const char *pci, struct reading *reading);
