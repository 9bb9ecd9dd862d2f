#include "health/thermal_limit.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"

/* The chip cools in an instant and its heat sink does not. Without these two the load would flicker. */
#define COOLED_BY_CELSIUS 5
#define MIN_PAUSE (5 * SECOND)
#define MAX_PAUSE MINUTE

struct part {
	const char *name;
	struct maybe celsius;
	struct maybe limit;
};

static int64_t degrees_over(const struct part *part)
{
	return part->celsius.known && part->limit.known ? (int64_t)part->celsius.value - (int64_t)part->limit.value
							: INT64_MIN;
}

static struct part nearest_its_limit(const struct thermal_limit *thermal, const struct reading *reading)
{
	const struct maybe *of = reading->of;
	const struct part core = { "core", of[SENSOR_CORE_CELSIUS],
				   thermal->max_celsius ? known(thermal->max_celsius) : of[SENSOR_CORE_LIMIT_CELSIUS] };
	const struct part memory = { "memory", of[SENSOR_MEMORY_CELSIUS], of[SENSOR_MEMORY_LIMIT_CELSIUS] };
	return degrees_over(&memory) > degrees_over(&core) ? memory : core;
}

static void describe(struct thermal_limit *thermal, const struct part *part)
{
	TEXT_FORMAT(thermal->reason, "too hot: the %s is at %" PRIu64 " °C, over the limit of %" PRIu64 " °C",
		    part->name, part->celsius.value, part->limit.value);
}

static enum thermal_action judge_under_load(struct thermal_limit *thermal, const struct part *part, uint64_t now)
{
	if (degrees_over(part) <= 0)
		return THERMAL_NO_CHANGE;
	describe(thermal, part);
	uint64_t *oldest = &thermal->pauses_began[thermal->pause_count % MAX_PAUSES_PER_HOUR];
	if (thermal->pause_count >= MAX_PAUSES_PER_HOUR && now - *oldest < HOUR) {
		TEXT_APPEND(thermal->reason, ", after %d pauses to cool within an hour", MAX_PAUSES_PER_HOUR);
		thermal->has_given_up = true;
		return THERMAL_GIVE_UP;
	}
	*oldest = now;
	thermal->pause_count++;
	thermal->is_cooling = true;
	return THERMAL_PAUSE;
}

static enum thermal_action judge_in_pause(struct thermal_limit *thermal, const struct part *part, uint64_t now)
{
	const uint64_t paused =
		subtract_or_zero(now, thermal->pauses_began[(thermal->pause_count - 1) % MAX_PAUSES_PER_HOUR]);
	const int64_t over = degrees_over(part);
	const bool has_cooled = over != INT64_MIN && over <= -COOLED_BY_CELSIUS;
	if (paused < (has_cooled ? MIN_PAUSE : MAX_PAUSE))
		return THERMAL_NO_CHANGE;
	if (over <= 0) {
		thermal->is_cooling = false;
		return THERMAL_RESUME;
	}
	describe(thermal, part);
	TEXT_APPEND(thermal->reason, ", after a minute without load");
	thermal->has_given_up = true;
	return THERMAL_GIVE_UP;
}

enum thermal_action thermal_limit_take(struct thermal_limit *thermal, const struct reading *reading, uint64_t now)
{
	if (thermal->has_given_up)
		return THERMAL_NO_CHANGE;
	const struct part part = nearest_its_limit(thermal, reading);
	return thermal->is_cooling ? judge_in_pause(thermal, &part, now) : judge_under_load(thermal, &part, now);
}
