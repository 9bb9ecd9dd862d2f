/*
 * A race: `steps` atomic operations of one sort on each of `words` words, in any order. Operands are a pure function
 * of word and step, and what each operation returned is kept, so the outcome can be audited without knowing the order.
 */
#ifndef SVMSOAK_RACE_H
#define SVMSOAK_RACE_H

#ifndef __OPENCL_VERSION__
#include "kernels/pattern.h"
#endif

#define RACE_TILE_ITEMS 256
#define STORM_HOP (33 * RACE_TILE_ITEMS)
#define RACE_GUARD_WORDS 32
#define RACE_HEAD_BYTES 128 /* holds the device's heartbeat, on a cache line of its own */

enum race_operation {
	RACE_ADD,
	RACE_SUB,
	RACE_XOR,
	RACE_EXCHANGE,
	RACE_COMPARE_EXCHANGE,
	RACE_MIN,
	RACE_MAX,
	RACE_AND,
	RACE_OR,
	RACE_OPERATION_COUNT,
};

enum race_host_share {
	RACE_HOST_NONE,
	RACE_HOST_STRIDES, /* a quarter of every word's */
	RACE_HOST_WORDS,   /* every other word; each side loads the other's words once a stride */
};

struct race {
	u64 key;
	u32 operation;
	u32 bits; /* 32 or 64; values travel as u64 with the rest zero */
	u32 is_signed;
	u32 words;
	u32 steps;      /* a power of two from 4; each party does two in a row, a stride */
	u32 rank_shift; /* where in an operand its step is written */
	u32 host_share;
	u32 word_with_canary; /* starts wrong on purpose, if it is below `words` */
};

/* The allocation holds the head, guard words, the words, guard words, what was returned and any watched values. */
static inline u64 race_word_offset(struct race race, u32 word)
{
	return RACE_HEAD_BYTES + (u64)(u32)(word + RACE_GUARD_WORDS) * (race.bits / 8);
}

static inline u64 race_returned_offset(struct race race, u32 word)
{
	return (race_word_offset(race, race.words + RACE_GUARD_WORDS) + 7) / 8 * 8 + (u64)word * race.steps * 8;
}

static inline u64 race_watched_offset(struct race race, u32 word)
{
	return race_returned_offset(race, race.words) + (u64)word * (race.steps / 2) * 8;
}

static inline bool race_stride_is_hosts(struct race race, u32 word, u32 stride)
{
	return race.host_share == RACE_HOST_WORDS ? word % 2 == 1
						  : race.host_share == RACE_HOST_STRIDES && stride % 4 == 0;
}

static inline u64 race_mask(struct race race)
{
	return ALL_ONES >> (64 - race.bits);
}

static inline u64 race_sign(struct race race)
{
	return (u64)race.is_signed << (race.bits - 1);
}

static inline u64 race_noise(struct race race, u32 word, u32 step)
{
	return stream_word(race.key, (u64)word << 32 | step);
}

/* Turns a value that grows with its rank into one that moves the way the operation does, and back. */
static inline u64 race_orient(struct race race, u64 value)
{
	const bool falls = race.operation == RACE_MIN || race.operation == RACE_AND;
	return (value ^ (falls ? ALL_ONES : 0) ^ (race.operation < RACE_AND ? race_sign(race) : 0)) & race_mask(race);
}

/* Swaps the ranks of nearby steps, so that even a serial run has minima and maxima that must change nothing. */
static inline u32 race_rank_swap(struct race race, u32 word)
{
	return race_noise(race, word, race.steps + 1) % 4;
}

/* Bits above the rank are the word's own, so that a comparison must look past them. */
static inline u64 race_ranked(struct race race, u32 word, u32 rank, u64 noise)
{
	const u64 below = ((u64)1 << race.rank_shift) - 1;
	const u64 above = ~(below | (u64)(race.steps - 1) << race.rank_shift);
	const u64 common = race_noise(race, word, race.steps + 2);
	return race_orient(race, (common & above) | (u64)rank << race.rank_shift | (noise & below));
}

static inline u64 race_operand(struct race race, u32 word, u32 step)
{
	const u64 noise = race_noise(race, word, step);
	if (race.operation <= RACE_XOR)
		return noise & race_mask(race);
	if (race.operation >= RACE_AND)
		return race_orient(race,
				   (u64)1 << ((race_noise(race, word, race.steps + 1) + 7 * step) & (race.bits - 1)));
	return race_ranked(race, word, step ^ race_rank_swap(race, word), noise);
}

static inline u64 race_initial(struct race race, u32 word)
{
	const u64 noise = race_noise(race, word, race.steps);
	if (race.operation <= RACE_XOR || word >= race.words)
		return noise & race_mask(race);
	if (race.operation >= RACE_AND)
		return race_orient(race, noise & stream_word(noise, 0));
	return race_ranked(race, word, 0, noise);
}

/* A stride's first step guesses, and its second tries what the first saw. Some miss by a bit, and must not store. */
static inline u64 race_comparand(struct race race, u32 word, u32 step, u64 returned_before)
{
	const u64 noise = race_noise(race, word, step + 2 * race.steps);
	const u64 miss = noise >> 62 ? 0 : (u64)1 << (noise & (race.bits - 1));
	return (step % 2 ? returned_before : race_initial(race, word)) ^ miss;
}

/* What an operation leaves in a word that held `old`. */
static inline u64 race_apply(struct race race, u64 old, u64 operand, u64 comparand)
{
	const bool is_less = (operand ^ race_sign(race)) < (old ^ race_sign(race));
	switch (race.operation) {
	case RACE_ADD:
		return (old + operand) & race_mask(race);
	case RACE_SUB:
		return (old - operand) & race_mask(race);
	case RACE_XOR:
		return old ^ operand;
	case RACE_EXCHANGE:
		return operand;
	case RACE_COMPARE_EXCHANGE:
		return old == comparand ? operand : old;
	case RACE_MIN:
		return is_less ? operand : old;
	case RACE_MAX:
		return is_less ? old : operand;
	case RACE_AND:
		return old & operand;
	default:
		return old | operand;
	}
}

/* An operation that changes nothing leaves no trace in the balance below, so what it returned is judged by itself. */
static inline bool race_could_have_held(struct race race, u32 word, u64 initial, u64 final, u64 value)
{
	if (value > race_mask(race))
		return false;
	if (race.operation >= RACE_MIN &&
	    (race_apply(race, value, initial, 0) != value || race_apply(race, value, final, 0) != final))
		return false;
	if (race.operation <= RACE_XOR || race.operation >= RACE_AND || value == initial)
		return true;
	const u32 rank = (race_orient(race, value) >> race.rank_shift) & (race.steps - 1);
	return value == race_operand(race, word, rank ^ race_rank_swap(race, word));
}

enum race_flaw {
	RACE_SOUND,
	RACE_WRONG_FINAL,     /* `value` is what the word should hold */
	RACE_IMPOSSIBLE_READ, /* `value` was returned, and the word never held it */
	RACE_BROKEN_CHAIN,    /* a value was taken twice, or never */
};

struct race_audit {
	u64 flaw;
	u64 value;
};

/*
 * If the operations were indivisible, each value that was put in the word was taken out exactly once: by a later
 * operation, or as the final value. The sums of both sides' hashes then balance, whatever the order was.
 */
static inline struct race_audit race_audit_word(struct race race, u32 word, u64 initial, u64 final,
						GLOBAL const u64 *returned)
{
	struct race_audit audit = { RACE_SOUND, 0 };
	u64 balance = stream_word(race.key, initial) - stream_word(race.key, final);
	u64 folded = initial;
	for (u32 step = 0; step < race.steps; step++) {
		const u64 operand = race_operand(race, word, step);
		const u64 comparand = race.operation == RACE_COMPARE_EXCHANGE
					      ? race_comparand(race, word, step, returned[step & ~1U])
					      : 0;
		balance += stream_word(race.key, race_apply(race, returned[step], operand, comparand));
		balance -= stream_word(race.key, returned[step]);
		folded = race_apply(race, folded, operand, comparand);
		if (!race_could_have_held(race, word, initial, final, returned[step])) {
			audit.flaw = RACE_IMPOSSIBLE_READ;
			audit.value = returned[step];
		}
	}
	const bool order_matters = race.operation == RACE_EXCHANGE || race.operation == RACE_COMPARE_EXCHANGE;
	if (!order_matters && folded != final) {
		audit.flaw = RACE_WRONG_FINAL;
		audit.value = folded;
	} else if (audit.flaw == RACE_SOUND && balance != 0) {
		audit.flaw = RACE_BROKEN_CHAIN;
	}
	return audit;
}

static inline u64 race_load(struct race race, GLOBAL const u8 *place)
{
	return race.bits == 32 ? *(GLOBAL const u32 *)place : *(GLOBAL const u64 *)place;
}

/* Notes what a word holds that the other side is at work on. */
static inline void race_watch(struct race race, GLOBAL u8 *data, u32 word, u32 stride)
{
	GLOBAL const u8 *place = data + race_word_offset(race, word);
	((GLOBAL u64 *)(data + race_watched_offset(race, word)))[stride] =
		race.bits == 32 ? *(volatile GLOBAL const u32 *)place : *(volatile GLOBAL const u64 *)place;
}

/*
 * A storm keeps no returned values, so that nothing but the atomics limits its rate. It keeps the same balance over
 * all words together, in 32 bits, spread over the words of the head.
 */
static inline u32 storm_hash(struct race race, u32 word, u64 value)
{
	return (u32)stream_word(race.key ^ (u64)word << 40, value);
}

/* What the word is given at the start. */
static inline u64 race_canary_initial(struct race race, u32 word)
{
	return race_initial(race, word) ^ (word == race.word_with_canary && word < race.words);
}

#endif
