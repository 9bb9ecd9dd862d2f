/* The host's own reads and writes, as steps. */
#pragma once

#include "opencl/trace/regions.h"

/* The block or the scratch that holds the range, or NULL. */
struct region *host_memory_find(uint64_t address, uint64_t size);
/* For what a call writes, and for what it reads. Host memory that was not announced becomes scratch. */
struct region *host_memory_destination(uint64_t address, uint64_t size);
struct region *host_memory_source(uint64_t address, uint64_t size);
/* Says that the host touches the range in this step, which may need a map. */
void host_memory_access(struct step_text *step, enum trace_token token, const struct region *region, uint64_t address,
			uint64_t size);
