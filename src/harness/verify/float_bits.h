/* Floating-point numbers as the bits that a kernel gives and takes. */
#pragma once

#include <math.h>
#include <stdint.h>

union float_or_bits {
	float number;
	uint32_t bits;
};

union double_or_bits {
	double number;
	uint64_t bits;
};

static inline float float_of(uint64_t bits)
{
	return (union float_or_bits){ .bits = (uint32_t)bits }.number;
}

static inline uint32_t float_bits(float number)
{
	return (union float_or_bits){ .number = number }.bits;
}

static inline double double_of(uint64_t bits)
{
	return (union double_or_bits){ .bits = bits }.number;
}

static inline uint64_t double_bits(double number)
{
	return (union double_or_bits){ .number = number }.bits;
}

/* The value of a finite number of any format, which is in the low bits. */
static inline double number_value(uint64_t bits, uint32_t exponent_bits, uint32_t mantissa_bits)
{
	const uint64_t one = UINT64_C(1) << mantissa_bits;
	const int biased = (int)(bits >> mantissa_bits & ((1U << exponent_bits) - 1));
	const int exponent = (biased ? biased : 1) - (1 << (exponent_bits - 1)) + 1;
	const double size = ldexp((double)(bits % one + (biased ? one : 0)), exponent - (int)mantissa_bits);
	return bits >> (exponent_bits + mantissa_bits) & 1 ? -size : size;
}
