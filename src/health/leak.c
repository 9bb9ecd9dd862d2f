#include "health/leak.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/units.h"

#define WARM_UP (4 * SECOND)
#define MIN_SPAN (4 * SECOND)

enum {
	SPANS_IN_NEXT = 10, /* each scale's span is this many of the one before */
	MIN_LINE = 9,       /* in spans, from its first floor to its last */
	FLOORS_ON_LINE = 8, /* the others may be hidden by large rounds, or dip while the resident set is lent */
};

/* Compiling and a heap's fragments add up to a few hundred MiB in the first minutes, and then level off. */
static const uint64_t min_bytes_per_span[LEAK_SCALES] = { 32 * MIB, 80 * MIB, 48 * MIB, 24 * MIB };
static const uint64_t min_descriptors_per_span[LEAK_SCALES] = { 3, 3, 3, 3 };

static const struct resource {
	enum sensor sensor;
	const char *check;
	const char *name;
	const uint64_t *min_per_span;
	struct quantity (*show)(uint64_t amount);
} resources[LEAK_RESOURCES] = {
	{ SENSOR_WORKER_RESIDENT_BYTES, "leak.memory", "resident memory", min_bytes_per_span, units_size },
	{ SENSOR_WORKER_DEVICE_BYTES, "leak.device_memory", "device memory", min_bytes_per_span, units_size },
	{ SENSOR_WORKER_DESCRIPTORS, "leak.descriptors", "count of descriptors", min_descriptors_per_span,
	  units_decimal },
};

struct growth {
	uint64_t from;
	uint64_t to;
	uint64_t usec;
};

/* A floor is the lowest amount in a span of time. It is on the line from the first to the last if it is less than one
 * span's rise away. */
static bool rises_steadily(const uint64_t *floors, uint64_t length, uint64_t min_per_span)
{
	const uint64_t rise = subtract_or_zero(floors[length], floors[0]);
	if (rise < min_per_span * length)
		return false;
	uint32_t on_line = 0;
	for (uint64_t i = 0; i <= length; i++) {
		const uint64_t line = floors[0] + rise * i / length;
		on_line += larger(line, floors[i]) - smaller(line, floors[i]) < rise / length;
	}
	return on_line >= FLOORS_ON_LINE;
}

static bool find_growth(const struct leak_scale *scale, uint64_t span_usec, uint64_t min_per_span,
			struct growth *growth)
{
	for (uint64_t length = MIN_LINE; length < smaller(scale->spans_seen, LEAK_SPANS); length++) {
		const uint64_t *first = &scale->floors[LEAK_SPANS - 1 - length];
		if (rises_steadily(first, length, min_per_span)) {
			*growth = (struct growth){ first[0], first[length], length * span_usec };
			return true;
		}
	}
	return false;
}

static int compare_amounts(const void *first, const void *second)
{
	const uint64_t one = *(const uint64_t *)first;
	const uint64_t other = *(const uint64_t *)second;
	return (one > other) - (one < other);
}

/* The floor of a span of the next scale: low among the floors within it, but not the lowest, which may be a dip. */
static uint64_t floor_of_floors(const struct leak_scale *scale)
{
	uint64_t sorted[SPANS_IN_NEXT];
	memcpy(sorted, &scale->floors[LEAK_SPANS - SPANS_IN_NEXT], sizeof sorted);
	qsort(sorted, SPANS_IN_NEXT, sizeof *sorted, compare_amounts);
	return sorted[SPANS_IN_NEXT / 3];
}

static bool close_span(struct leak_trend *trend, const struct resource *resource, struct growth *growth)
{
	uint64_t lowest = trend->lowest.value;
	uint64_t span_usec = MIN_SPAN;
	for (size_t s = 0; s < LEAK_SCALES; s++, span_usec *= SPANS_IN_NEXT) {
		struct leak_scale *scale = &trend->scales[s];
		memmove(scale->floors, scale->floors + 1, sizeof scale->floors - sizeof *scale->floors);
		scale->floors[LEAK_SPANS - 1] = lowest;
		scale->spans_seen++;
		if (find_growth(scale, span_usec, resource->min_per_span[s], growth))
			return true;
		if (scale->spans_seen % SPANS_IN_NEXT != 0)
			break;
		lowest = floor_of_floors(scale);
	}
	return false;
}

static bool follow(struct leak_trend *trend, const struct resource *resource, uint64_t amount, uint64_t now,
		   struct growth *growth)
{
	if (trend->lowest.known && now < trend->span_ends) {
		trend->lowest.value = smaller(trend->lowest.value, amount);
		return false;
	}
	/* Across a gap in the readings, slow growth would look fast. */
	if (now >= trend->span_ends + 3 * MIN_SPAN)
		*trend = (struct leak_trend){ 0 };
	trend->is_reported = trend->lowest.known && close_span(trend, resource, growth);
	trend->span_ends = (trend->lowest.known ? trend->span_ends : now) + MIN_SPAN;
	trend->lowest = known(amount);
	return trend->is_reported;
}

size_t leak_detector_take(struct leak_detector *detector, const struct reading *reading, uint64_t tested_usec,
			  bool resident_is_growing, struct failure failures[LEAK_RESOURCES])
{
	if (resident_is_growing)
		detector->resident_grew_at = tested_usec;
	size_t found = 0;
	for (size_t r = 0; r < LEAK_RESOURCES; r++) {
		const struct resource *resource = &resources[r];
		struct leak_trend *trend = &detector->trends[r];
		const struct maybe amount = reading->of[resource->sensor];
		struct growth growth = { 0 };
		if (tested_usec < detector->resident_grew_at + WARM_UP)
			*trend = (struct leak_trend){ .is_reported = trend->is_reported };
		else if (amount.known && !trend->is_reported &&
			 follow(trend, resource, amount.value, tested_usec, &growth))
			failures[found++] =
				failure_make(resource->check, "the worker's %s keeps growing: by %s in %s, to %s",
					     resource->name, resource->show(growth.to - growth.from).text,
					     units_duration(growth.usec).text, resource->show(growth.to).text);
	}
	return found;
}
