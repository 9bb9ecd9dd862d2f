#include "harness/rng.h"

#include "base/macros.h"
#include "kernels/pattern.h"

void rng_mix(struct rng *rng, uint64_t value)
{
	rng->state = stream_word(rng_next(rng), value);
}

void rng_mix_text(struct rng *rng, const char *text)
{
	for (; *text; text++)
		rng_mix(rng, (unsigned char)*text);
}

uint64_t rng_next(struct rng *rng)
{
	return stream_word(stream_word(1, rng->state++), 0);
}

uint64_t rng_below(struct rng *rng, uint64_t bound)
{
	return rng_next(rng) % bound;
}

bool rng_one_in(struct rng *rng, uint64_t chances)
{
	return rng_below(rng, chances) == 0;
}

static uint32_t common_factor(uint32_t a, uint32_t b)
{
	while (b) {
		const uint32_t rest = a % b;
		a = b;
		b = rest;
	}
	return a;
}

uint32_t rng_coprime(struct rng *rng, uint32_t number)
{
	uint32_t choice = 0;
	do
		choice = (uint32_t)rng_below(rng, number);
	while (common_factor(choice, number) != 1);
	return choice;
}

static uint64_t size_near(struct rng *rng, uint64_t power, uint64_t largest)
{
	const uint64_t size =
		rng_one_in(rng, 2) ? power - 1 + rng_below(rng, 3) : power - rng_below(rng, power / 2 + 1);
	return smaller(larger(size, 1), largest);
}

uint64_t rng_size(struct rng *rng, uint64_t largest)
{
	const uint64_t bits = largest > 2 ? 64 - (uint64_t)__builtin_clzll(largest - 2) : 0;
	return size_near(rng, UINT64_C(1) << rng_below(rng, bits + 1), largest);
}

uint64_t rng_large_size(struct rng *rng, uint64_t largest)
{
	uint64_t power = MIB << rng_below(rng, 5);
	while (power >= 16 * MIB && power < largest && rng_one_in(rng, 2))
		power *= 2;
	return size_near(rng, power, largest);
}
