/* How much memory a worker takes, and for what. Arithmetic only. */
#pragma once

#include "base/error.h"
#include "config/plan.h"
#include "model/failure.h"
#include "opencl/kinds.h"

/* Left free on a card, for the driver's own needs. */
#define CARD_HEADROOM (256 * MIB)
/* Left free for each other worker that takes the card into a context for `peer`. Its few blocks are part of it. */
#define PEER_CONTEXT_BYTES (768 * MIB)

struct budget_request {
	struct memory_request memory;
	const struct target *target;
	struct maybe card_free;
	uint64_t host_share; /* this device's part of the host's available memory */
	uint64_t overhead;   /* the threads' own buffers */
	uint64_t guests;     /* other workers that use the card */
	bool needs_pool;
	const struct memory_kind *resident_kinds[MAX_KINDS]; /* the one for the bulk first */
	size_t resident_kind_count;
};

struct budget {
	uint64_t wanted; /* what the plan's `memory` comes to in bytes */
	uint64_t total;  /* what can be had of that, and is divided below */
	uint64_t overhead;
	uint64_t pool;
	uint64_t resident[MAX_KINDS]; /* for each of the request's kinds */
	uint64_t beside_card; /* of `resident`, and not in `total`: samples of kinds that live in the host's RAM */
	uint64_t chunk_size;
};

/* -ENOMEM if the plan names an amount that is not to be had. */
int budget_divide(const struct budget_request *request, struct budget *budget, struct error *error);

static inline bool memory_request_is_auto(struct memory_request request)
{
	return request.bytes == 0 && request.percent_hundredths == 0;
}
