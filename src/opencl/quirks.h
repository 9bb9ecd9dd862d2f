/* Known bugs of drivers. They say nothing of the hardware, so by default svmsoak works round them (docs/drivers.md). */
#pragma once

#include "model/device.h"

/* Has a bit for each row of the table in quirks.c. */
typedef uint64_t quirk_set;

quirk_set quirks_of(const struct device *device);
/* The name must have a row. */
bool quirks_include(quirk_set set, const char *name);
