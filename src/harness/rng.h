/* Repeatable random choices. Sizes favour the edges, where drivers change their method. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct rng {
	uint64_t state;
};

void rng_mix(struct rng *rng, uint64_t value);
void rng_mix_text(struct rng *rng, const char *text);

uint64_t rng_next(struct rng *rng);
uint64_t rng_below(struct rng *rng, uint64_t bound);
bool rng_one_in(struct rng *rng, uint64_t chances);

/* A value below `number` with no factor in common with it: as a stride, it visits every index once. */
uint32_t rng_coprime(struct rng *rng, uint32_t number);

/* From 1 to `largest`, every order of magnitude alike, and half of them at a power of two or one either side. */
uint64_t rng_size(struct rng *rng, uint64_t largest);
/* Like rng_size(), from about 512 KiB. Past 16 MiB each doubling is half as frequent, so each takes equal time. */
uint64_t rng_large_size(struct rng *rng, uint64_t largest);
