/* Statistics that are robust against outliers. */
#pragma once

#include <jansson.h>

struct typical {
	size_t count;
	double median; /* NAN of no values */
	double spread; /* the median deviation, scaled to match a standard one */
};

/* Of the numbers in an array. */
struct typical typical_of(const json_t *numbers);
