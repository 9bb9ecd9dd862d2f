#include "model/limits.h"

#include <errno.h>
#include <math.h>

#include "base/clock.h"
#include "base/text.h"

json_t *limits_of_model(json_t *limits, const char *model)
{
	char wanted[SENTENCE_SIZE];
	TEXT_COPY(wanted, model);
	const char *name = NULL;
	json_t *bounds = NULL;
	json_object_foreach(limits, name, bounds)
		if (strcasecmp(name, text_trim(wanted)) == 0)
			return bounds;
	return NULL;
}

const struct figure *limit_figure(const char *key)
{
	const bool has_side = strncmp(key, "min_", 4) == 0 || strncmp(key, "max_", 4) == 0;
	for (const struct figure *figure = figures; has_side && figure < figures + FIGURE_COUNT; figure++)
		if (strcmp(key + 4, figure->key) == 0)
			return figure;
	return NULL;
}

/* NAN if there is none, which no comparison is true of. */
static double bound_of(const json_t *bounds, const char *side, const struct figure *figure)
{
	char key[NAME_SIZE];
	TEXT_FORMAT(key, "%s_%s", side, figure->key);
	return json_object_get(bounds, key) ? json_number_value(json_object_get(bounds, key)) : NAN;
}

static int check_bounds(json_t *bounds, struct error *error)
{
	const char *key = NULL;
	const json_t *value = NULL;
	json_object_foreach(bounds, key, value) {
		const struct figure *figure = limit_figure(key);
		if (!figure)
			return error_set(error, -EINVAL, "unknown limit '%.80s'", key);
		if (!json_is_number(value) || json_number_value(value) < 0)
			return error_set(error, -EINVAL, "%s must be a number, 0 or more", key);
		if (bound_of(bounds, "min", figure) > bound_of(bounds, "max", figure))
			return error_set(error, -EINVAL, "min_%s is above max_%s", figure->key, figure->key);
	}
	return 0;
}

int limits_check(json_t *limits, struct error *error)
{
	const char *model = NULL;
	json_t *bounds = NULL;
	json_object_foreach(limits, model, bounds) {
		if (!json_is_object(bounds) || limits_of_model(limits, model) != bounds)
			return error_set(error, -EINVAL,
					 "the limits of '%.80s' must be one object, under the model's name", model);
		if (check_bounds(bounds, error) < 0)
			return -EINVAL;
	}
	return 0;
}

static double value_of(struct maybe number)
{
	return number.known ? (double)number.value : NAN;
}

double run_device_figure(const struct run_device *device, const struct figure *figure)
{
	const struct reading peak = run_device_peak(device);
	switch (figure - figures) {
	case FIGURE_CORE_CELSIUS:
		return value_of(peak.of[SENSOR_CORE_CELSIUS]);
	case FIGURE_MEMORY_CELSIUS:
		return value_of(peak.of[SENSOR_MEMORY_CELSIUS]);
	case FIGURE_MEMORY_BYTES:
		return (double)device->device.memory_bytes;
	case FIGURE_MEAN_RATE:
		return device->tested_usec
			       ? (double)run_device_total(device).bytes_moved * SECOND / (double)device->tested_usec
			       : NAN;
	default:
		return value_of(device->measured.of[figure - figures]);
	}
}

size_t limits_judge(const struct plan *plan, const struct run_device *device, struct failure records[FIGURE_COUNT])
{
	const json_t *bounds = limits_of_model(plan->limits, device->device.name);
	/* A device that was cut short cannot pass, and may not have reached its best: that is no fault of the card. */
	const bool has_had_its_time = device->all_verified && device->tested_usec >= plan->duration_usec;
	size_t count = 0;
	for (const struct figure *figure = figures; figure < figures + FIGURE_COUNT; figure++) {
		const double value = run_device_figure(device, figure);
		const bool is_low = has_had_its_time && value < bound_of(bounds, "min", figure);
		const double bound = bound_of(bounds, is_low ? "min" : "max", figure);
		char check[NAME_SIZE];
		TEXT_FORMAT(check, "limit.%s", figure->key);
		if (is_low || value > bound)
			records[count++] =
				failure_make(check, "%s was %s, %s the limit of %s (%s_%s)", figure->title,
					     figure_format(figure, value).text, is_low ? "below" : "above",
					     figure_format(figure, bound).text, is_low ? "min" : "max", figure->key);
	}
	return count;
}
