/* Numbers, sizes and durations as people write them. Parsers return -EINVAL for bad text and -ERANGE on overflow. */
#pragma once

#include <stdint.h>

#define PERCENT UINT64_C(100) /* percentages are kept in hundredths */

struct quantity {
	char text[48];
};

int units_parse_integer(const char *text, uint64_t *value); /* decimal, or hex after 0x */
int units_parse_size(const char *text, uint64_t *bytes);
int units_parse_duration(const char *text, uint64_t *usec);
int units_parse_percent(const char *text, uint64_t *hundredths);

/* These parse back to the same value. */
struct quantity units_exact_size(uint64_t bytes);
struct quantity units_exact_duration(uint64_t usec);
struct quantity units_exact_percent(uint64_t hundredths);
struct quantity units_decimal(uint64_t value);
struct quantity units_hex(uint64_t value);

/* These are rounded, for reading. */
struct quantity units_size(uint64_t bytes);
struct quantity units_duration(uint64_t usec);
struct quantity units_count(uint64_t count);
