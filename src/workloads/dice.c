#include "workloads/dice.h"

#include "base/macros.h"
#include "kernels/pattern.h"

void dice_stir(struct dice *dice, uint64_t value)
{
	dice->state = stream_word(dice_roll(dice), value);
}

void dice_stir_text(struct dice *dice, const char *text)
{
	for (; *text; text++)
		dice_stir(dice, (unsigned char)*text);
}

uint64_t dice_roll(struct dice *dice)
{
	return stream_word(stream_word(1, dice->state++), 0);
}

uint64_t dice_below(struct dice *dice, uint64_t bound)
{
	return dice_roll(dice) % bound;
}

bool dice_one_in(struct dice *dice, uint64_t chances)
{
	return dice_below(dice, chances) == 0;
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

uint32_t dice_coprime(struct dice *dice, uint32_t number)
{
	uint32_t choice = 0;
	do
		choice = (uint32_t)dice_below(dice, number);
	while (common_factor(choice, number) != 1);
	return choice;
}

static uint64_t size_near(struct dice *dice, uint64_t power, uint64_t largest)
{
	const uint64_t size =
		dice_one_in(dice, 2) ? power - 1 + dice_below(dice, 3) : power - dice_below(dice, power / 2 + 1);
	return smaller(larger(size, 1), largest);
}

uint64_t dice_size(struct dice *dice, uint64_t largest)
{
	const uint64_t bits = largest > 2 ? 64 - (uint64_t)__builtin_clzll(largest - 2) : 0;
	return size_near(dice, UINT64_C(1) << dice_below(dice, bits + 1), largest);
}

uint64_t dice_large_size(struct dice *dice, uint64_t largest)
{
	uint64_t power = MIB << dice_below(dice, 5);
	while (power >= 16 * MIB && power < largest && dice_one_in(dice, 2))
		power *= 2;
	return size_near(dice, power, largest);
}
