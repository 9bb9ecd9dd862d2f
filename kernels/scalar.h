/* The operations outside the matrix units: their operands, and the chains of multiply-adds that the host repeats. */
#ifndef SVMSOAK_SCALAR_H
#define SVMSOAK_SCALAR_H

#ifndef __OPENCL_VERSION__
#include "kernels/operation.h"
#endif

enum scalar_code {
	FP32_CHAIN,
	FP64_CHAIN,
	INT32_CHAIN,
	FP32_FMA,
	FP64_FMA,
	FP16_FMA,
	INT32_PRODUCT,
	INT64_LOW_PRODUCT,
	INT64_HIGH_PRODUCT,
	INT32_DIVISION,
	INT32_BITS,
	FP32_DIVISION,
	FP64_DIVISION,
	FP64_SQRT,
	FP32_SQRT,
	FP32_RSQRT,
	FP32_EXP2,
	FP32_LOG2,
	NATIVE_RECIP,
	NATIVE_RSQRT,
	NATIVE_EXP2,
	NATIVE_LOG2,
	NATIVE_SIN,
	NATIVE_COS,
	SCALAR_CODES,
};

/* The bits of an exponent and of a mantissa, as two arguments. */
#define FP16_BITS 5, 10
#define FP32_BITS 8, 23
#define FP64_BITS 11, 52

struct operands {
	u64 a, b, c;
};

static inline struct operands random_operands(u64 key, u32 item)
{
	const struct operands random = { stream_word(key, item), stream_word(key, (u64)1 << 32 | item),
					 stream_word(key, (u64)2 << 32 | item) };
	return random;
}

/* One of `span` values around zero, from the bits that with_exponent() drops. */
static inline int random_exponent(u64 random, u32 span, u32 mantissa_bits)
{
	return (int)((u32)(random >> mantissa_bits) % span - span / 2);
}

static inline u64 with_exponent(u64 random, int exponent, u32 exponent_bits, u32 mantissa_bits)
{
	const u64 sign = (u64)1 << (exponent_bits + mantissa_bits);
	const u64 biased = (u32)(exponent + (1 << (exponent_bits - 1)) - 1);
	return (random & (sign | (((u64)1 << mantissa_bits) - 1))) | biased << mantissa_bits;
}

/* Operands and results stay normal and finite: a device may flush denormals to zero. */
static inline u64 random_number(u64 random, u32 span, u32 exponent_bits, u32 mantissa_bits)
{
	return with_exponent(random, random_exponent(random, span, mantissa_bits), exponent_bits, mantissa_bits);
}

/* The addend is near enough to the product that the two overlap, at every distance, and sometimes cancel. */
static inline struct operands fma_operands(struct operands random, u32 exponent_bits, u32 mantissa_bits)
{
	const int first = random_exponent(random.a, 1U << (exponent_bits - 1), mantissa_bits);
	const int product = random_exponent(random.b, 1U << (exponent_bits - 2), mantissa_bits);
	const int addend = product + random_exponent(random.c, mantissa_bits > 10 ? 64 : 16, mantissa_bits);
	const struct operands operands = { with_exponent(random.a, first, exponent_bits, mantissa_bits),
					   with_exponent(random.b, product - first, exponent_bits, mantissa_bits),
					   with_exponent(random.c, addend, exponent_bits, mantissa_bits) };
	return operands;
}

static inline struct operands upper_halves(struct operands random)
{
	const struct operands halves = { random.a >> 16, random.b >> 16, random.c >> 16 };
	return halves;
}

/* Positive and of any size; and of either sign, below 16. */
static inline u32 positive_float(u64 random)
{
	return (u32)random_number(random, 128, FP32_BITS) & 0x7FFFFFFF;
}

static inline u32 small_float(u64 random)
{
	return (u32)random_number(random, 8, FP32_BITS);
}

/* Of any length, and never zero. */
static inline u32 random_divisor(u64 random)
{
	return ((u32)random | 0x80000000U) >> (random >> 59);
}

/*
 * A chain runs a unit at its full rate, which leaves no time to fold each result into a digest. Instead no step can
 * lose an error: it adds a function of two values to the third, which is reversible. Floating-point values all keep
 * one exponent, so that this holds in spite of rounding: they circle round their mean, from 1.1 to 1.96 times a power
 * of two.
 */
#define CHAIN_VALUES 12

/* A CPU gains nothing from it, and its compiler takes longer. */
#if defined __OPENCL_VERSION__ && GROUP_SIZE > 1
#define CHAIN_LOOP _Pragma("unroll 8")
#else
#define CHAIN_LOOP
#endif

#define RUN_CHAIN(values, repeats, STEP)                                                                               \
	CHAIN_LOOP for (u32 repeat = 0; repeat < (repeats); repeat++)                                                  \
	{                                                                                                              \
		UNROLLED for (u32 i = 0; i < CHAIN_VALUES; i += 3)                                                     \
		{                                                                                                      \
			(values)[i] = STEP((values)[i], (values)[i + 1], (values)[i + 2]);                             \
			(values)[i + 1] = STEP((values)[i + 1], (values)[i + 2], (values)[i]);                         \
			(values)[i + 2] = STEP((values)[i + 2], (values)[i], (values)[i + 1]);                         \
		}                                                                                                      \
	}
#define FLOAT_STEP(x, y, z) fma(-factor, z, fma(factor, y, x))
#define INTEGER_STEP(x, y, z) (factor * (y) + (other_factor * (z) + (x)))

static inline u64 chain_word(u64 key, u32 item, u32 index)
{
	return stream_word(key, (u64)index << 32 | item);
}

/* The sign and exponent that all values share, and a mantissa from 1.1875 to 1.25. */
static inline u64 chain_value(u64 shared, u64 random, u32 exponent_bits, u32 mantissa_bits)
{
	const u64 top = random_number(shared, 1U << (exponent_bits - 1), exponent_bits, mantissa_bits) >> mantissa_bits;
	return (top << 4 | 3) << (mantissa_bits - 4) | random >> (68 - mantissa_bits);
}

/* From 0.25 to 0.5. */
static inline u64 chain_factor(u64 random, u32 exponent_bits, u32 mantissa_bits)
{
	return with_exponent(random & (((u64)1 << mantissa_bits) - 1), -2, exponent_bits, mantissa_bits);
}

/* Defines u64 NAME(key, factor_bits, item, repeats). FROM_BITS and TO_BITS convert between `type` and its bits. */
#define DEFINE_FLOAT_CHAIN(NAME, type, FROM_BITS, TO_BITS, ...)                                                        \
	static inline u64 NAME(u64 key, u64 factor_bits, u32 item, u32 repeats)                                        \
	{                                                                                                              \
		const u64 shared = chain_word(key, item, CHAIN_VALUES);                                                \
		const type factor = FROM_BITS(factor_bits);                                                            \
		type values[CHAIN_VALUES];                                                                             \
		UNROLLED for (u32 i = 0; i < CHAIN_VALUES; i++) values[i] =                                            \
			FROM_BITS(chain_value(shared, chain_word(key, item, i), __VA_ARGS__));                         \
		RUN_CHAIN(values, repeats, FLOAT_STEP)                                                                 \
		u64 folded = 0;                                                                                        \
		UNROLLED for (u32 i = 0; i < CHAIN_VALUES; i++) folded = stream_word(folded, TO_BITS(values[i]));      \
		return folded;                                                                                         \
	}

static inline u64 int32_chain(u64 key, u32 item, u32 repeats)
{
	const u32 factor = (u32)chain_word(key, item, CHAIN_VALUES) | 1;
	const u32 other_factor = (u32)(chain_word(key, item, CHAIN_VALUES) >> 32) | 1;
	u32 values[CHAIN_VALUES];
	UNROLLED for (u32 i = 0; i < CHAIN_VALUES; i++) values[i] = (u32)chain_word(key, item, i);
	RUN_CHAIN(values, repeats, INTEGER_STEP)
	u64 folded = 0;
	UNROLLED for (u32 i = 0; i < CHAIN_VALUES; i++) folded = fold_word(folded, values[i]);
	return folded;
}

#endif
