/*
 * A litmus test: two parties meet, and each does two atomic loads or stores on the words x and y. An allocation holds
 * thousands of instances. Each side defines the three primitives below for itself, and shares the rest.
 */
#ifndef SVMSOAK_LITMUS_H
#define SVMSOAK_LITMUS_H

#ifndef __OPENCL_VERSION__
#include "kernels/pattern.h"
#endif

#define LITMUS_TICKET_WORDS 256
#define LITMUS_STRESS_WORDS 1024
#define LITMUS_STRESS_STEPS 256
#define LITMUS_NO_HOST 2

/* An access is a sum of these. With neither order it is relaxed. */
#define LITMUS_STORE 1
#define LITMUS_ON_Y 2
#define LITMUS_ACQUIRE_RELEASE 4
#define LITMUS_SEQUENTIAL 8

struct litmus {
	u32 key;
	u32 accesses[4]; /* two of party 0, then two of party 1 */
	u32 runs;        /* pairs of parties; each does `steps` instances, one after the other */
	u32 steps;
	u32 spread; /* words from one instance's x or y to the next */
	u32 host_party;
	u32 max_spins;         /* that a party waits for the other */
	u32 max_delay;         /* in spins, before a party's accesses */
	u32 no_shared_atomics; /* each word is read-modify-written by one party only */
};

/* What the parties of one instance leave. */
struct litmus_record {
	u32 arrivals[2]; /* both parties count in the first, unless they share no atomics */
	u32 met[2];      /* this party waited, and saw the other arrive */
	u32 loaded[4];
};

struct litmus_head {
	u32 tickets[LITMUS_TICKET_WORDS];
	u32 stress[LITMUS_STRESS_WORDS];
};

static inline u32 litmus_load(GLOBAL u32 *word, u32 access);
static inline void litmus_store(GLOBAL u32 *word, u32 access, u32 value);
static inline u32 litmus_increment(GLOBAL u32 *word);

static inline GLOBAL struct litmus_record *litmus_record(GLOBAL u8 *data, u32 instance)
{
	return (GLOBAL struct litmus_record *)(data + sizeof(struct litmus_head)) + instance;
}

/* All x come after the records, and all y after those. */
static inline GLOBAL u32 *litmus_word(GLOBAL u8 *data, struct litmus test, u32 instance, u32 access)
{
	const u32 instances = test.runs * test.steps;
	const u32 place = access & LITMUS_ON_Y ? instances + instance : instance;
	return (GLOBAL u32 *)litmus_record(data, instances) + (u64)place * test.spread;
}

/* The low bits say who wrote it: 0 for a word's first value, else the access's number plus 1. */
static inline u32 litmus_value(struct litmus test, u32 instance, u32 writer)
{
	return (u32)stream_word(test.key, (u64)instance * 8 + writer) << 3 | writer;
}

static inline void litmus_stress(GLOBAL u8 *data, struct litmus test, u32 party, u32 noise)
{
	const u32 word = (noise * 0x9E3779B1U >> 16) % LITMUS_STRESS_WORDS;
	litmus_increment(((GLOBAL struct litmus_head *)data)->stress +
			 (test.no_shared_atomics ? word / 2 + party * (LITMUS_STRESS_WORDS / 2) : word));
}

static inline bool litmus_both_arrived(GLOBAL struct litmus_record *record, struct litmus test, u32 party)
{
	return test.no_shared_atomics ? litmus_load(&record->arrivals[1 - party], 0) == 1
				      : litmus_load(&record->arrivals[0], 0) == 2;
}

/* Returns whether this party has to wait for the other. */
static inline bool litmus_arrive(GLOBAL struct litmus_record *record, struct litmus test, u32 party)
{
	if (!test.no_shared_atomics)
		return litmus_increment(&record->arrivals[0]) == 0;
	litmus_store(&record->arrivals[party], 0, 1);
	return !litmus_both_arrived(record, test, party);
}

static inline u32 litmus_access(GLOBAL u32 *word, u32 access, u32 value)
{
	if (!(access & LITMUS_STORE))
		return litmus_load(word, access);
	litmus_store(word, access, value);
	return value;
}

/* The parties meet with relaxed atomics, which order nothing. Returns the next spin limit, halved by a wait in vain. */
static inline u32 litmus_take_part(GLOBAL u8 *data, struct litmus test, u32 instance, u32 party, u32 max_spins)
{
	GLOBAL struct litmus_record *record = litmus_record(data, instance);
	const u32 first = 2 * party;
	const u32 accesses[2] = { test.accesses[party ? 2 : 0], test.accesses[party ? 3 : 1] };
	GLOBAL u32 *const words[2] = { litmus_word(data, test, instance, accesses[0]),
				       litmus_word(data, test, instance, accesses[1]) };
	const u32 values[2] = { litmus_value(test, instance, first + 1), litmus_value(test, instance, first + 2) };
	litmus_stress(data, test, party, instance + party);

	const bool waits = litmus_arrive(record, test, party);
	bool met = false;
	for (u32 spin = 0; waits && !met && spin < max_spins; spin++)
		met = litmus_both_arrived(record, test, party);
	/* The second to arrive is ahead until the first sees it. A random delay lets the two line up now and then. */
	for (u32 spin = waits && !test.no_shared_atomics ? 0 : (values[0] >> 3) % test.max_delay; spin > 0; spin--)
		litmus_load(&record->arrivals[0], 0);

	const u32 earlier = litmus_access(words[0], accesses[0], values[0]);
	const u32 later = litmus_access(words[1], accesses[1], values[1]);
	record->loaded[first] = earlier;
	record->loaded[first + 1] = later;
	record->met[party] = met;
	return met ? test.max_spins : waits ? max_spins / 2 : max_spins;
}

#endif
