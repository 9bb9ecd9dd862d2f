/* The host's side of a litmus test (kernels/litmus.h): it takes part, and it judges. */
#pragma once

#include "harness/verify/shadow_buffer.h"
#include "kernels/litmus.h"

struct litmus_rule {
	const char *name;
	uint32_t accesses[4];
	bool is_strict; /* only outcomes that some interleaving of the parties gives are allowed */
};

/* `tiles` is how many the kernel is launched with. */
struct litmus_trial {
	const struct litmus_rule *rule;
	struct litmus test;
	uint32_t tiles;
	uint32_t host_max_delay;
};

uint64_t litmus_size(struct litmus test);
/* Writes the test's initial state into the host's copy of the block. */
void litmus_prepare(struct litmus test, uint8_t *shadow);
/* Plays the host's party in every instance, against a kernel that has been flushed. */
void litmus_race_device(const struct litmus_trial *trial, uint8_t *data);
/* Judges and counts the outcomes in `data`, and compares all other bytes with the shadow. */
void litmus_judge(struct round *round, struct shadow_buffer *buffer, const struct litmus_trial *trial, uint8_t *data);

static inline u32 litmus_load(u32 *word, u32 access)
{
	if (access & LITMUS_SEQUENTIAL)
		return __atomic_load_n(word, __ATOMIC_SEQ_CST);
	return access & LITMUS_ACQUIRE_RELEASE ? __atomic_load_n(word, __ATOMIC_ACQUIRE)
					       : __atomic_load_n(word, __ATOMIC_RELAXED);
}

static inline void litmus_store(u32 *word, u32 access, u32 value)
{
	if (access & LITMUS_SEQUENTIAL)
		__atomic_store_n(word, value, __ATOMIC_SEQ_CST);
	else if (access & LITMUS_ACQUIRE_RELEASE)
		__atomic_store_n(word, value, __ATOMIC_RELEASE);
	else
		__atomic_store_n(word, value, __ATOMIC_RELAXED);
}

static inline u32 litmus_increment(u32 *word)
{
	return __atomic_fetch_add(word, 1, __ATOMIC_RELAXED);
}
