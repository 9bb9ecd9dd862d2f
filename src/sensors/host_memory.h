/* How much of the host's memory is free for us. */
#pragma once

#include <stdint.h>

/* By the kernel's estimate and the limits of this process's cgroups. `root` is "", except in tests. */
uint64_t host_memory_available(const char *root);
