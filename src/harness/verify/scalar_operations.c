#include "harness/verify/scalar_operations.h"

#include <tgmath.h>

#include "harness/verify/float_bits.h"

static const char header_text[] = {
#include "kernels/operation.h.inc"
#include "kernels/scalar.h.inc"
	0
};

static const char body_text[] = {
#include "kernels/scalar.cl.inc"
	0
};

static const struct program_source program = { header_text, body_text, DIALECT_RICHEST, .ptx = PTX_OPTIONAL };
const struct kernel_source scalar_kernel = { .program = &program, "scalar_operation", sizeof(struct operation_job) };

DEFINE_FLOAT_CHAIN(fp32_chain, float, float_of, float_bits, FP32_BITS)
DEFINE_FLOAT_CHAIN(fp64_chain, double, double_of, double_bits, FP64_BITS)

static void choose_factor(const struct operation *operation, struct operation_job *job, struct rng *rng)
{
	const uint64_t random = rng_next(rng);
	job->factor = operation->code == FP64_CHAIN ? chain_factor(random, FP64_BITS) : chain_factor(random, FP32_BITS);
}

static uint64_t exact_integer(uint32_t code, struct operands random)
{
	const uint32_t a = (uint32_t)random.a;
	const uint32_t b = (uint32_t)random.b;
	switch (code) {
	case INT32_PRODUCT:
		return (uint64_t)a * b + ((uint64_t)((int64_t)(int32_t)a * (int32_t)random.c) >> 32);
	case INT64_LOW_PRODUCT:
		return random.a * random.b + random.c;
	case INT64_HIGH_PRODUCT:
		return (uint64_t)((unsigned __int128)random.a * random.b >> 64);
	case INT32_DIVISION:
		return (uint64_t)(a / random_divisor(random.b)) << 32 | a % random_divisor(random.b);
	default:
		return (uint64_t)(a << b % 32 | a >> -b % 32) << 32 | (uint32_t)__builtin_popcount(a) << 8 |
		       (uint32_t)__builtin_clz(random_divisor(random.c));
	}
}

/* OpenCL requires these to be exact, or correctly rounded. */
static uint64_t exact_result(const struct operation_job *job, uint32_t item)
{
	const struct operands random = random_operands(job->key, item);
	const struct operands floats = fma_operands(random, FP32_BITS);
	const struct operands doubles = fma_operands(random, FP64_BITS);
	switch (job->code) {
	case FP32_CHAIN:
		return fp32_chain(job->key, job->factor, item, job->repeats);
	case FP64_CHAIN:
		return fp64_chain(job->key, job->factor, item, job->repeats);
	case INT32_CHAIN:
		return int32_chain(job->key, item, job->repeats);
	case FP32_FMA:
		return float_bits(fma(float_of(floats.a), float_of(floats.b), float_of(floats.c)));
	case FP64_FMA:
		return double_bits(fma(double_of(doubles.a), double_of(doubles.b), double_of(doubles.c)));
	case FP64_DIVISION:
		return double_bits(double_of(random_number(random.a, 512, FP64_BITS)) /
				   double_of(random_number(random.b, 512, FP64_BITS)));
	case FP64_SQRT:
		return double_bits(sqrt(fabs(double_of(random_number(random.a, 1024, FP64_BITS)))));
	default:
		return exact_integer(job->code, random);
	}
}

static bool is_exact(const struct operation *operation, const struct operation_job *job, uint32_t item, uint64_t sample,
		     uint64_t *expected)
{
	*expected = exact_result(job, item);
	return sample == *expected;
}

static double true_value(uint32_t code, struct operands random)
{
	const double positive = float_of(positive_float(random.a));
	switch (code) {
	case FP32_DIVISION:
		return (double)float_of(random_number(random.a, 64, FP32_BITS)) /
		       float_of(random_number(random.b, 64, FP32_BITS));
	case FP32_SQRT:
		return sqrt(positive);
	case FP32_RSQRT:
		return 1 / sqrt(positive);
	case FP32_EXP2:
		return exp2((double)float_of(small_float(random.a)));
	default:
		return log2(positive);
	}
}

/* The most that either profile of OpenCL allows these: 3 units in the last place for division, and 4 for the rest. */
static bool is_close(const struct operation *operation, const struct operation_job *job, uint32_t item, uint64_t sample,
		     uint64_t *expected)
{
	const double value = true_value(job->code, random_operands(job->key, item));
	const double last_place = ldexp(1.0, ilogb(fmax(fabs(value), 0x1p-126)) - 23);
	*expected = float_bits((float)value);
	return sample <= UINT32_MAX &&
	       fabs(float_of(sample) - value) <= (job->code == FP32_DIVISION ? 3 : 4) * last_place;
}

/* A device may round halves towards zero, and flush those below 2^-14. `nearest` is truncated. */
static bool half_is_close(struct operands random, uint64_t sample, uint64_t *nearest)
{
	const struct operands x = fma_operands(random, FP16_BITS);
	const double value = number_value(x.a, FP16_BITS) * number_value(x.b, FP16_BITS) + number_value(x.c, FP16_BITS);
	const int exponent = ilogb(fmax(fabs(value), 0x1p-14));
	*nearest = (value < 0 ? 0x8000 : 0) + (uint64_t)(exponent + 14) * 1024 +
		   (uint64_t)ldexp(fabs(value), 10 - exponent);
	return fabs(number_value(sample, FP16_BITS) - value) <=
	       (fabs(value) < 0x1p-14 ? 0x1p-14 : ldexp(1.0, exponent - 10));
}

static bool halves_are_close(const struct operation *operation, const struct operation_job *job, uint32_t item,
			     uint64_t sample, uint64_t *expected)
{
	const struct operands random = random_operands(job->key, item);
	uint64_t high = 0;
	const bool low_is_close = half_is_close(random, sample, expected);
	const bool high_is_close = half_is_close(upper_halves(random), sample >> 16, &high);
	*expected |= high << 16;
	return low_is_close && high_is_close;
}

#define ROW(code, name, need, ...) [code] = { name, &scalar_kernel, code, code, NEEDS_##need, __VA_ARGS__ }
#define CHAIN(code, name, need) ROW(code, name, need, 511, 4 * CHAIN_VALUES, 8, choose_factor, is_exact)
#define SINGLE(code, name, need, work, judge) ROW(code, name, need, 1, work, OPERATION_SAMPLES, NULL, judge)
/* OpenCL states no accuracy for these, so the units are only held to each other. */
#define NATIVE(code, name) ROW(code, name, NOTHING, 1, 1, 0, NULL, NULL)

const struct operation scalar_operations[SCALAR_CODES] = {
	CHAIN(FP32_CHAIN, "FP32 multiply-add at full rate", NOTHING),
	CHAIN(FP64_CHAIN, "FP64 multiply-add at full rate", DOUBLES),
	CHAIN(INT32_CHAIN, "32-bit integer multiply-add at full rate", NOTHING),
	SINGLE(FP32_FMA, "FP32 multiply-add", NOTHING, 2, is_exact),
	SINGLE(FP64_FMA, "FP64 multiply-add", DOUBLES, 2, is_exact),
	SINGLE(FP16_FMA, "FP16 multiply-add", HALVES, 4, halves_are_close),
	SINGLE(INT32_PRODUCT, "32-bit integer product, both halves", NOTHING, 3, is_exact),
	SINGLE(INT64_LOW_PRODUCT, "64-bit integer product, low half", NOTHING, 2, is_exact),
	SINGLE(INT64_HIGH_PRODUCT, "64-bit integer product, high half", NOTHING, 1, is_exact),
	SINGLE(INT32_DIVISION, "32-bit integer division", NOTHING, 2, is_exact),
	SINGLE(INT32_BITS, "rotate, popcount and clz", NOTHING, 3, is_exact),
	SINGLE(FP32_DIVISION, "FP32 division", NOTHING, 1, is_close),
	SINGLE(FP64_DIVISION, "FP64 division", DOUBLES, 1, is_exact),
	SINGLE(FP64_SQRT, "FP64 sqrt", DOUBLES, 1, is_exact),
	SINGLE(FP32_SQRT, "FP32 sqrt", NOTHING, 1, is_close),
	SINGLE(FP32_RSQRT, "FP32 rsqrt", NOTHING, 1, is_close),
	SINGLE(FP32_EXP2, "FP32 exp2", NOTHING, 1, is_close),
	SINGLE(FP32_LOG2, "FP32 log2", NOTHING, 1, is_close),
	NATIVE(NATIVE_RECIP, "native_recip"),
	NATIVE(NATIVE_RSQRT, "native_rsqrt"),
	NATIVE(NATIVE_EXP2, "native_exp2"),
	NATIVE(NATIVE_LOG2, "native_log2"),
	NATIVE(NATIVE_SIN, "native_sin"),
	NATIVE(NATIVE_COS, "native_cos"),
};
