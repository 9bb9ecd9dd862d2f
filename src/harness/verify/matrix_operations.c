#include "harness/verify/matrix_operations.h"

#include "harness/verify/float_bits.h"
#include "kernels/matrix.h"
#include "kernels/scalar.h"
#include "kernels/sweep.h"

static const char header_text[] = {
#include "kernels/operation.h.inc"
#include "kernels/sweep.h.inc"
/* This needs those above. */
#include "kernels/matrix.h.inc"
	0
};

static const char body_text[] = {
#include "kernels/matrix.cl.inc"
/* So does this. */
#include "kernels/heat_matrix.cl.inc"
	0
};

static const struct program_source mma = { header_text, body_text, .ptx = PTX_REQUIRED };
static const struct program_source wgmma = { header_text, body_text, .ptx = PTX_SM_90A, .options = "-DUSE_WGMMA" };
static const struct program_source mma_fp8 = { header_text, body_text, .ptx = PTX_REQUIRED, .options = "-DUSE_FP8" };
static const struct program_source wgmma_fp8 = { header_text, body_text, .ptx = PTX_SM_90A,
						 .options = "-DUSE_WGMMA -DUSE_FP8" };

#define OPERATION_KERNEL(source)                                                                                       \
	{                                                                                                              \
		.program = &(source), "matrix_operation", sizeof(struct operation_job)                                 \
	}
const struct kernel_source mma_kernel = OPERATION_KERNEL(mma);
const struct kernel_source mma_fp8_kernel = OPERATION_KERNEL(mma_fp8);
const struct kernel_source wgmma_kernel = OPERATION_KERNEL(wgmma);
const struct kernel_source wgmma_fp8_kernel = OPERATION_KERNEL(wgmma_fp8);

const struct kernel_source matrix_pass_kernels[FAST_F16_OPERATIONS] = {
	{ .program = &wgmma, "heat_matrix_pass", sizeof(struct sweep_job) },
	{ .program = &mma, "heat_matrix_pass", sizeof(struct sweep_job) },
};

const struct kernel_source *const matrix_kernels[] = { &wgmma_kernel, &mma_kernel, &wgmma_fp8_kernel, &mma_fp8_kernel,
						       NULL };
const struct kernel_source *const matrix_heat_kernels[] = { &wgmma_kernel, &mma_kernel, &matrix_pass_kernels[0],
							    &matrix_pass_kernels[1], NULL };

static const struct format {
	uint32_t bits; /* that a number takes in a register */
	uint32_t exponent_bits;
	uint32_t mantissa_bits;
	uint32_t ignored_bits;  /* the lowest of the mantissa */
	uint32_t exponent_mask; /* the bits that vary within a launch */
	int sum_bits;           /* the precision that each addition keeps, at least */
} formats[] = {
	[MATRIX_F16] = { 16, 5, 10, 0, 14, 22 },
	[MATRIX_BF16] = { 16, 8, 7, 0, 3, 22 },
	[MATRIX_TF32] = { 32, 8, 23, 13, 3, 22 },
	[MATRIX_INT8] = { 8, 0, 0, 0, 0, 0 },
	/* PTX promises no precision for these. Hopper keeps about 14 bits. */
	[MATRIX_E4M3] = { 8, 4, 3, 0, 3, 12 },
	[MATRIX_E5M2] = { 8, 5, 2, 0, 3, 12 },
};

static uint32_t in_every_number(const struct format *format, uint32_t bits)
{
	return bits * (uint32_t)(UINT32_MAX / ((UINT64_C(1) << format->bits) - 1));
}

/* Returns the power of two that all the numbers are below. With 8 bits of exponent, products must still fit a float. */
static int choose_range(const struct format *format, struct operand_mask *mask, struct rng *rng)
{
	const uint32_t bias = (1U << (format->exponent_bits - 1)) - 1;
	const uint32_t lowest = (uint32_t)subtract_or_zero(bias, 48) + 1;
	const uint32_t highest = bias + (uint32_t)smaller(bias, 48) - format->exponent_mask;
	const uint32_t base = lowest + (uint32_t)rng_below(rng, highest - lowest + 1);
	const uint32_t mantissa = (1U << format->mantissa_bits) - (1U << format->ignored_bits);
	mask->keep = in_every_number(format, 1U << (format->bits - 1) | format->exponent_mask << format->mantissa_bits |
						     mantissa);
	mask->base = in_every_number(format, base << format->mantissa_bits);
	return (int)(base + format->exponent_mask + 1) - (int)bias;
}

static void choose_operands(const struct operation *operation, struct operation_job *job, struct rng *rng)
{
	const struct format *format = &formats[operation->code];
	if (operation->code == MATRIX_INT8) {
		job->a = job->b = job->c = (struct operand_mask){ .keep = UINT32_MAX };
		return;
	}
	job->sign_bits = in_every_number(format, 1U << (format->bits - 1));
	int scale = choose_range(format, &job->a, rng);
	scale += choose_range(format, &job->b, rng);
	/* Repeated sums start at about 24 times the largest product, and single ones among the products. */
	job->c = operation->max_repeats > 1 ? (struct operand_mask){ 0x8007FFFF, float_bits(ldexpf(24, scale)) }
					    : (struct operand_mask){ 0x81FFFFFF, float_bits(ldexpf(1, scale - 6)) };
}

struct sum {
	double value;
	double magnitude; /* of all terms */
	uint32_t terms;
};

static void add_term(struct sum *sum, double term)
{
	sum->value += term;
	sum->magnitude += fabs(term);
	sum->terms++;
}

static double element(const struct format *format, uint32_t word, uint32_t shift)
{
	return format->exponent_bits ? number_value(word >> shift, format->exponent_bits, format->mantissa_bits)
				     : (int8_t)(word >> shift);
}

/*
 * The products in the item's first or last sum. Work-item 4g + t of a warp has the sums of rows g and g + 8 with
 * columns 2t and 2t + 1 of each block. Its operands are word t of each half of those two rows, and of column g.
 */
static struct sum sum_products(const struct operation *operation, const struct operation_job *job, uint32_t item,
			       bool last)
{
	const struct format *format = &formats[operation->code];
	const bool is_wgmma = operation->kernel->program->ptx == PTX_SM_90A;
	const uint32_t blocks = is_wgmma ? WGMMA_BLOCKS : MMA_BLOCKS;
	const uint32_t version = is_wgmma ? 0 : item - item % WARP_SIZE;
	const uint32_t column = (last ? blocks - 1 : 0) * BLOCK_WORDS + 4 * (2 * (item % 4) + last);
	struct sum sum = { 0 };
	for (uint32_t depth = 0; depth < (is_wgmma ? WGMMA_DEPTH : 1); depth++)
		for (uint32_t word = 0; word < 8; word++) {
			const uint32_t a = matrix_a(*job, item - item % 4 + word % 4, word / 4 * 2 + last);
			const uint32_t b = matrix_b(
				*job, version, depth * blocks * BLOCK_WORDS + column + word / 4 * WARP_SIZE + word % 4);
			for (uint32_t shift = 0; shift < 32; shift += format->bits)
				add_term(&sum, element(format, a, shift) * element(format, b, shift));
		}
	return sum;
}

/* Integers add up in every repeat, and are exact. Of floats all repeats but one cancel, and each may round. */
static bool sum_is_right(const struct operation *operation, const struct operation_job *job, uint32_t item, bool last,
			 uint32_t actual, uint32_t *expected)
{
	struct sum sum = sum_products(operation, job, item, last);
	if (operation->code == MATRIX_INT8) {
		*expected = matrix_c(*job, item) + job->repeats * (uint32_t)(int32_t)sum.value;
		return actual == *expected;
	}
	add_term(&sum, float_of(matrix_c(*job, item)));
	*expected = float_bits((float)sum.value);
	const double allowed = ldexp(sum.magnitude * sum.terms * job->repeats, -formats[operation->code].sum_bits);
	return fabs(float_of(actual) - sum.value) <= allowed;
}

static bool sums_are_right(const struct operation *operation, const struct operation_job *job, uint32_t item,
			   uint64_t sample, uint64_t *expected)
{
	uint32_t first = 0;
	uint32_t last = 0;
	const bool first_is_right = sum_is_right(operation, job, item, false, (uint32_t)sample, &first);
	const bool last_is_right = sum_is_right(operation, job, item, true, (uint32_t)(sample >> 32), &last);
	*expected = (uint64_t)last << 32 | first;
	return first_is_right && last_is_right;
}

/* Work-item 4g + t has element t of row g and of column g, and first the sum of row g with column 2t. */
static bool double_is_right(const struct operation *operation, const struct operation_job *job, uint32_t item,
			    uint64_t sample, uint64_t *expected)
{
	struct sum sum = { 0 };
	add_term(&sum, double_of(matrix_double(job->key, item, 2)));
	for (uint32_t k = 0; k < 4; k++)
		add_term(&sum,
			 double_of(matrix_double(job->key, item - item % 4 + k, 0)) *
				 double_of(matrix_double(job->key, item - item % WARP_SIZE + 8 * (item % 4) + k, 1)));
	*expected = double_bits(sum.value);
	return fabs(double_of(sample) - sum.value) <= ldexp(sum.magnitude * sum.terms, -51);
}

#define ROW(index, name, kernel, format, ...)                                                                          \
	[index] = { "matrix " name " (" #kernel ")", &kernel##_kernel, MATRIX_##format,                                \
		    SCALAR_CODES + (index),          NEEDS_PTX,        __VA_ARGS__ }
/* `depth` is the number of terms in one instruction's sum. */
#define MMA_WORK(depth) (MMA_BLOCKS * 4 * 2 * (depth))
#define WGMMA_WORK(depth) (WGMMA_DEPTH * WGMMA_BLOCKS * 4 * 2 * (depth))
#define REPEATED(repeats, work) repeats, work, 16, choose_operands, sums_are_right
#define SINGLE(work) 1, work, 128, choose_operands, sums_are_right

/*
 * Repeated products run the units at their full rate. Single ones show the low bits of each product. The
 * repeats of the first two also set how much arithmetic heat does for each byte: about 116 and 64 operations.
 */
const struct operation matrix_operations[MATRIX_OPERATIONS] = {
	ROW(0, "f16 at full rate", wgmma, F16, REPEATED(59, WGMMA_WORK(16))),
	ROW(1, "f16 at full rate", mma, F16, REPEATED(255, MMA_WORK(16))),
	ROW(2, "bf16 at full rate", mma, BF16, REPEATED(255, MMA_WORK(16))),
	ROW(3, "tf32 at full rate", mma, TF32, REPEATED(255, MMA_WORK(8))),
	ROW(4, "int8 at full rate", mma, INT8, REPEATED(255, MMA_WORK(32))),
	ROW(5, "f16", wgmma, F16, SINGLE(WGMMA_WORK(16))),
	ROW(6, "f16", mma, F16, SINGLE(MMA_WORK(16))),
	ROW(7, "bf16", mma, BF16, SINGLE(MMA_WORK(16))),
	ROW(8, "tf32", mma, TF32, SINGLE(MMA_WORK(8))),
	ROW(9, "int8", mma, INT8, SINGLE(MMA_WORK(32))),
	ROW(10, "f64", mma, F64, 1, 2 * 2 * 4, OPERATION_SAMPLES, NULL, double_is_right),
	ROW(11, "e4m3", mma_fp8, E4M3, SINGLE(MMA_WORK(32))),
	ROW(12, "e5m2", mma_fp8, E5M2, SINGLE(MMA_WORK(32))),
	ROW(13, "e4m3", wgmma_fp8, E4M3, SINGLE(WGMMA_WORK(32))),
	ROW(14, "e5m2", wgmma_fp8, E5M2, SINGLE(WGMMA_WORK(32))),
};

_Static_assert(SCALAR_CODES + MATRIX_OPERATIONS <= MAX_OPERATIONS, "each operation needs a place for its rate");

const struct operation *matrix_fastest_f16(const struct context *context)
{
	for (size_t i = 0; i < FAST_F16_OPERATIONS; i++)
		if (operation_is_available(&matrix_operations[i], context))
			return &matrix_operations[i];
	return NULL;
}
