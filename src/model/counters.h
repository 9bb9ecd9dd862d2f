/* The work of one workload on one memory kind. It counts what was verified, never what was only enqueued. */
#pragma once

#include <jansson.h>
#include <stdint.h>

struct counters {
	uint64_t rounds;
	uint64_t operations;
	uint64_t giga_operations; /* billions of verified arithmetic operations; a multiply-add is two */
	uint64_t bytes_moved;     /* read plus written */
	uint64_t bytes_verified;  /* compared with what they should be */
	uint64_t overlaps;        /* host atomics during which the device was seen at work on the same words */
	uint64_t inconclusive;    /* races whose two sides never met */
	uint64_t refused;         /* allocations that the driver turned down */
	/* Allowed outcomes of litmus tests. */
	uint64_t sequential_outcomes;  /* as if one party had run after the other */
	uint64_t interleaved_outcomes; /* as if they had taken turns */
	uint64_t weak_outcomes;        /* no order explains them, and relaxed atomics need none */
};

void counters_add(struct counters *sum, const struct counters *more);
void counters_write(const struct counters *counters, json_t *object);
struct counters counters_read(const json_t *object);
