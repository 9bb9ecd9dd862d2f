/* Repeatable random choices. Sizes favour the edges, where drivers change their method. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct dice {
	uint64_t state;
};

void dice_stir(struct dice *dice, uint64_t value);
void dice_stir_text(struct dice *dice, const char *text);

uint64_t dice_roll(struct dice *dice);
uint64_t dice_below(struct dice *dice, uint64_t bound);
bool dice_one_in(struct dice *dice, uint64_t chances);

/* Below `number`, with no factor in common with it. */
uint32_t dice_coprime(struct dice *dice, uint32_t number);

/* From 1 to `largest`, every order of magnitude alike, and half of them at a power of two or one either side. */
uint64_t dice_size(struct dice *dice, uint64_t largest);
/* The same edges, from 512 KiB or so up. Past 16 MiB each doubling is half as frequent, and so gets as much time. */
uint64_t dice_large_size(struct dice *dice, uint64_t largest);
