/* Small macros and integer helpers. */
#pragma once

#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

static inline uint64_t smaller(uint64_t first, uint64_t second)
{
	return first < second ? first : second;
}

static inline uint64_t larger(uint64_t first, uint64_t second)
{
	return first > second ? first : second;
}

static inline uint64_t round_down(uint64_t value, uint64_t step)
{
	return value / step * step;
}

static inline uint64_t round_up(uint64_t value, uint64_t step)
{
	return round_down(value + step - 1, step);
}

static inline uint64_t subtract_or_zero(uint64_t value, uint64_t amount)
{
	return value > amount ? value - amount : 0;
}

static inline uint64_t add_saturating(uint64_t value, uint64_t amount)
{
	return value + smaller(amount, UINT64_MAX - value);
}
