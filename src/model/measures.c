#include "model/measures.h"

#include "base/json_util.h"

static const char *const names[MEASURE_COUNT] = {
	[MEASURE_SWEEP] = "sweep_bytes_per_second",
	[MEASURE_LINK_TO_DEVICE] = "link_to_device_bytes_per_second",
	[MEASURE_LINK_TO_HOST] = "link_to_host_bytes_per_second",
	[MEASURE_LINK_BOTH_WAYS] = "link_both_ways_bytes_per_second",
	[MEASURE_FP32] = "fp32_per_second",
	[MEASURE_FP64] = "fp64_per_second",
	[MEASURE_INT32] = "int32_per_second",
	[MEASURE_MATRIX_F16] = "matrix_f16_per_second",
	[MEASURE_HEAT_WATTS] = "heat_watts",
};

const char *measure_name(enum measure measure)
{
	return names[measure];
}

void measures_keep_best(struct measures *best, const struct measures *more)
{
	for (size_t i = 0; i < MEASURE_COUNT; i++)
		if (more->of[i].known && more->of[i].value >= best->of[i].value)
			best->of[i] = more->of[i];
}

json_t *measures_to_json(const struct measures *measures)
{
	json_t *object = json_object();
	for (size_t i = 0; i < MEASURE_COUNT; i++)
		if (measures->of[i].known)
			member_set_count(object, names[i], measures->of[i].value);
	return object;
}

struct measures measures_from_json(const json_t *object)
{
	struct measures measures;
	for (size_t i = 0; i < MEASURE_COUNT; i++)
		measures.of[i] =
			(struct maybe){ json_object_get(object, names[i]) != NULL, member_count(object, names[i]) };
	return measures;
}
