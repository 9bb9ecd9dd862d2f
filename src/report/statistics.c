#include "report/statistics.h"

#include <math.h>
#include <stdlib.h>

#include "base/heap.h"
#include "base/json_util.h"

#define TO_STANDARD_DEVIATION 1.4826

static int by_value(const void *first, const void *second)
{
	const double difference = *(const double *)first - *(const double *)second;
	return (difference > 0) - (difference < 0);
}

static double median_of(double *values, size_t count)
{
	qsort(values, count, sizeof *values, by_value);
	return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : NAN;
}

struct typical typical_of(const json_t *numbers)
{
	struct typical typical = { 0 };
	double *values = heap_zeroed(json_array_size(numbers) + 1, sizeof *values);
	FOR_EACH(number, numbers)
		if (json_is_number(number))
			values[typical.count++] = json_number_value(number);
	typical.median = median_of(values, typical.count);
	for (size_t i = 0; i < typical.count; i++)
		values[i] = fabs(values[i] - typical.median);
	typical.spread = TO_STANDARD_DEVIATION * median_of(values, typical.count);
	free(values);
	return typical;
}
