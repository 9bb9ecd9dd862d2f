#pragma once

#include <stdint.h>

/* What this process could still take, by the kernel's estimate and the limits of its cgroups. `root` is "" but in
 * tests. */
uint64_t host_memory_available(const char *root);
