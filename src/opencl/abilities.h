/* What a device can do: its limits, its kernel language and its memory extensions. */
#pragma once

#include "opencl/device_query.h"

/* Fills in all of the target but its identity. */
void ask_abilities(const struct query *query);
