/* What NVML says of a card's standing state and of its rating. */
#pragma once

#include "model/reading.h"
#include "sensors/nvml_query.h"

/* Some hundred calls, of which one reads the card's flash: not for every reading. */
void nvml_read_state(const struct nvml *nvml, struct reading *reading);
