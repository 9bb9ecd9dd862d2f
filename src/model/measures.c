#include "model/measures.h"

#include "base/json_util.h"
#include "base/text.h"

const struct figure figures[FIGURE_COUNT] = {
	[MEASURE_SWEEP] = { "sweep_bytes_per_second", "sweep", UNIT_BYTES_PER_SECOND },
	[MEASURE_LINK_TO_DEVICE] = { "link_to_device_bytes_per_second", "link to device", UNIT_BYTES_PER_SECOND },
	[MEASURE_LINK_TO_HOST] = { "link_to_host_bytes_per_second", "link to host", UNIT_BYTES_PER_SECOND },
	[MEASURE_LINK_BOTH_WAYS] = { "link_both_ways_bytes_per_second", "link both ways", UNIT_BYTES_PER_SECOND },
	[MEASURE_FP32] = { "fp32_per_second", "FP32", UNIT_FLOPS },
	[MEASURE_FP64] = { "fp64_per_second", "FP64", UNIT_FLOPS },
	[MEASURE_INT32] = { "int32_per_second", "int32", UNIT_OPERATIONS_PER_SECOND },
	[MEASURE_MATRIX_F16] = { "matrix_f16_per_second", "matrix f16", UNIT_FLOPS },
	[MEASURE_HEAT_WATTS] = { "heat_watts", "power under heat", UNIT_WATTS },
	[FIGURE_CORE_CELSIUS] = { "core_celsius", "peak core temperature", UNIT_CELSIUS },
	[FIGURE_MEMORY_CELSIUS] = { "memory_celsius", "peak memory temperature", UNIT_CELSIUS },
	[FIGURE_MEMORY_BYTES] = { "memory_bytes", "memory size", UNIT_BYTES },
	[FIGURE_MEAN_RATE] = { "bytes_per_second", "mean throughput", UNIT_BYTES_PER_SECOND },
};

struct quantity figure_format(const struct figure *figure, double value)
{
	static const char *const symbols[] = { "GB/s", "GFLOP/s", "GOP/s", "W", "C", "GiB" };
	static const double worths[] = { 1e9, 1e9, 1e9, 1, 1, GIB };
	const double amount = value / worths[figure->unit];
	struct quantity result;
	if (worths[figure->unit] == 1e9 && amount >= 1e4)
		TEXT_FORMAT(result.text, "%.4g T%s", amount / 1000, symbols[figure->unit] + 1);
	else
		TEXT_FORMAT(result.text, "%.4g %s", amount, symbols[figure->unit]);
	return result;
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
			member_set_count(object, figures[i].key, measures->of[i].value);
	return object;
}

struct measures measures_from_json(const json_t *object)
{
	struct measures measures;
	for (size_t i = 0; i < MEASURE_COUNT; i++)
		measures.of[i] = (struct maybe){ json_object_get(object, figures[i].key) != NULL,
						 member_count(object, figures[i].key) };
	return measures;
}
