/* What a device achieved under load, for holding it to its rating and to its peers. Each is the best of the run. */
#pragma once

#include <jansson.h>

#include "base/maybe.h"
#include "base/units.h"

enum measure {
	MEASURE_SWEEP,          /* bytes read and written, a second */
	MEASURE_LINK_TO_DEVICE, /* bytes a second, from pinned host memory */
	MEASURE_LINK_TO_HOST,
	MEASURE_LINK_BOTH_WAYS,
	MEASURE_FP32, /* verified operations a second; a multiply-add is two */
	MEASURE_FP64,
	MEASURE_INT32,
	MEASURE_MATRIX_F16,
	MEASURE_HEAT_WATTS,
	MEASURE_COUNT,
	/* Further figures of a device that a limit can name. They come from elsewhere in the run. */
	FIGURE_CORE_CELSIUS = MEASURE_COUNT,
	FIGURE_MEMORY_CELSIUS,
	FIGURE_MEMORY_BYTES,
	FIGURE_MEAN_RATE,
	FIGURE_COUNT,
};

enum figure_unit {
	UNIT_BYTES_PER_SECOND,
	UNIT_FLOPS,
	UNIT_OPERATIONS_PER_SECOND,
	UNIT_WATTS,
	UNIT_CELSIUS,
	UNIT_BYTES,
};

struct figure {
	const char *key; /* in JSON, and after min_ or max_ in a limits file */
	const char *title;
	enum figure_unit unit;
};

extern const struct figure figures[FIGURE_COUNT];

struct measures {
	struct maybe of[MEASURE_COUNT];
};

/* Such as "2968 GB/s". */
struct quantity figure_format(const struct figure *figure, double value);

void measures_keep_best(struct measures *best, const struct measures *more);
json_t *measures_to_json(const struct measures *measures);
struct measures measures_from_json(const json_t *object);
