/* What amdgpu, i915 and xe keep in a card's folder in sysfs, apart from hwmon. */
#pragma once

#include "model/reading.h"

void sysfs_identify(const char *folder, struct identity *identity);
/* Call it after hwmon_read, whose core clock it keeps. */
void sysfs_read(const char *folder, struct reading *reading);
/* AMD's bad pages, and whether this is a part of a card. */
void sysfs_read_state(const char *root, const char *folder, struct reading *reading);
struct maybe sysfs_free_memory(const char *folder);
