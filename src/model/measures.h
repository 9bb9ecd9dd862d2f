/* What a device achieved under load, for holding it to its rating and to its peers. Each is the best of the run. */
#pragma once

#include <jansson.h>

#include "base/maybe.h"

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
};

struct measures {
	struct maybe of[MEASURE_COUNT];
};

/* Its key in JSON and in a limits file. */
const char *measure_name(enum measure measure);
void measures_keep_best(struct measures *best, const struct measures *more);
json_t *measures_to_json(const struct measures *measures);
struct measures measures_from_json(const json_t *object);
