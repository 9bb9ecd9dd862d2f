/* The host's side of the arithmetic tests: what it accepts, and that a chain loses no error. */
#include <tgmath.h>

#include "harness/verify/float_bits.h"
#include "harness/verify/matrix_operations.h"
#include "harness/verify/scalar_operations.h"
#include "unit.h"

enum {
	ITEMS = 2000,
	CHAIN_REPEATS = 511,
};

static void chain_with_error(uint32_t item, uint32_t flipped_bits, float *values)
{
	const uint64_t shared = chain_word(1, item, CHAIN_VALUES);
	const float factor = float_of(chain_factor(shared, FP32_BITS));
	for (uint32_t i = 0; i < CHAIN_VALUES; i++)
		values[i] = float_of(chain_value(shared, chain_word(1, item, i), FP32_BITS) ^
				     (i == item % CHAIN_VALUES ? flipped_bits : 0));
	const int exponent = ilogb(values[0]);
	for (uint32_t done = 0; done < CHAIN_REPEATS; done++) {
		RUN_CHAIN(values, 1, FLOAT_STEP)
		for (uint32_t i = 0; i < CHAIN_VALUES; i++) {
			assert_int_equal(ilogb(values[i]), exponent);
			assert_int_equal(ilogb(fma(factor, values[i - i % 3 + (i + 1) % 3], values[i])), exponent);
		}
	}
}

static void a_chain_keeps_its_exponent_and_an_error_in_the_last_bit(void **state)
{
	for (uint32_t item = 0; item < ITEMS; item++) {
		float sound[CHAIN_VALUES];
		float faulty[CHAIN_VALUES];
		chain_with_error(item, 0, sound);
		chain_with_error(item, 1, faulty);
		assert_memory_not_equal(sound, faulty, sizeof sound);
	}
}

static void expect_every_bit_and_no_denormal(uint32_t exponent_bits, uint32_t mantissa_bits)
{
	const uint64_t all = ALL_ONES >> (63 - exponent_bits - mantissa_bits);
	uint64_t ones[3] = { 0 };
	uint64_t zeros[3] = { 0 };
	for (uint32_t item = 0; item < 50 * ITEMS; item++) {
		const struct operands x = fma_operands(random_operands(1, item), exponent_bits, mantissa_bits);
		const uint64_t operands[] = { x.a, x.b, x.c };
		for (size_t i = 0; i < COUNT_OF(operands); i++) {
			assert_in_range((operands[i] & all >> 1) >> mantissa_bits, 1, (1U << exponent_bits) - 2);
			ones[i] |= operands[i];
			zeros[i] |= operands[i] ^ all;
		}
	}
	for (size_t i = 0; i < COUNT_OF(ones); i++)
		assert_true(ones[i] == all && zeros[i] == all);
}

static void operands_use_every_bit_and_stay_normal(void **state)
{
	expect_every_bit_and_no_denormal(FP16_BITS);
	expect_every_bit_and_no_denormal(FP32_BITS);
	expect_every_bit_and_no_denormal(FP64_BITS);
}

/* Of so many results that differ from the host's by `error`, how many the host accepts. */
static uint32_t count_accepted(const struct operation *operation, uint64_t error)
{
	struct rng rng = { 1 };
	uint32_t accepted = 0;
	for (uint32_t item = 0; item < ITEMS / 10; item++) {
		struct operation_job job = { rng_next(&rng), .code = operation->code,
					     .repeats = operation->max_repeats };
		if (operation->choose_operands)
			operation->choose_operands(operation, &job, &rng);
		uint64_t expected = 0;
		operation->host_agrees(operation, &job, item, 0, &expected);
		accepted += operation->host_agrees(operation, &job, item, expected + error, &expected);
	}
	return accepted;
}

static void the_host_allows_the_specified_error_and_no_more(void **state)
{
	for (const struct operation *operation = scalar_operations; operation < scalar_operations + NATIVE_RECIP;
	     operation++) {
		const bool is_inexact = operation->code == FP32_DIVISION || operation->code >= FP32_SQRT;
		assert_int_equal(count_accepted(operation, 0), ITEMS / 10);
		assert_int_equal(count_accepted(operation, 2), is_inexact ? ITEMS / 10 : 0);
		assert_int_equal(count_accepted(operation, 5), 0);
	}
}

/* A sum that nearly cancels can be far off and still within what its terms allow. */
static void the_host_refuses_wrong_matrix_sums(void **state)
{
	for (const struct operation *operation = matrix_operations; operation < matrix_operations + MATRIX_OPERATIONS;
	     operation++) {
		assert_int_equal(count_accepted(operation, 0), ITEMS / 10);
		assert_in_range(count_accepted(operation, 1 << 22), 0, ITEMS / 20);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_chain_keeps_its_exponent_and_an_error_in_the_last_bit),
		cmocka_unit_test(operands_use_every_bit_and_stay_normal),
		cmocka_unit_test(the_host_allows_the_specified_error_and_no_more),
		cmocka_unit_test(the_host_refuses_wrong_matrix_sums),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
