/* The host's memory: how much of it is free for us, and its errors. */
#pragma once

#include "model/reading.h"

/* By the kernel's estimate and the limits of this process's cgroups. `root` is "", except in tests. */
uint64_t host_memory_available(const char *root);
void host_memory_read_errors(const char *root, struct reading *reading);
