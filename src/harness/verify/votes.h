/* Compares the digests of tiles that did the same work, and keeps track of the compute units that ran them. */
#pragma once

#include "kernels/operation.h"

enum {
	MAX_COMPUTE_UNITS = 4096
};

struct unit_set {
	bool has[MAX_COMPUTE_UNITS];
	uint32_t count;
};

/* Ignores UNKNOWN_UNIT. */
void unit_set_add(struct unit_set *set, uint64_t unit);

struct unit_names {
	char text[96];
};

/* Such as ", on compute unit 17"; empty for an empty set. */
struct unit_names unit_set_names(const struct unit_set *set);

struct votes {
	uint64_t digest; /* of the majority */
	uint32_t wrong_tiles;
	uint64_t wrong_digest; /* one of them */
	struct unit_set wrong_units;
	bool canary_is_missing;
};

/* The canary's tile should have a digest that is 1 more than the others'. */
void votes_count(struct votes *votes, const struct tile_result *tiles, uint32_t count, uint32_t canary_tile);
