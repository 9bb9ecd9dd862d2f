/* A number that may be unknown. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct maybe {
	bool known;
	uint64_t value;
};

static inline struct maybe known(uint64_t value)
{
	return (struct maybe){ true, value };
}
