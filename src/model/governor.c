#include "model/governor.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"

/* The chip cools in an instant and its heat sink does not. Without these two the load would flicker. */
#define COOLED_BY_CELSIUS 5
#define SHORTEST_PAUSE (5 * SECOND)
#define LONGEST_PAUSE MINUTE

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

static struct part nearest_its_limit(const struct governor *governor, const struct reading *reading)
{
	const struct maybe *of = reading->of;
	const struct part core = { "core", of[SENSOR_CORE_CELSIUS],
				   governor->max_celsius ? known(governor->max_celsius)
							 : of[SENSOR_CORE_LIMIT_CELSIUS] };
	const struct part memory = { "memory", of[SENSOR_MEMORY_CELSIUS], of[SENSOR_MEMORY_LIMIT_CELSIUS] };
	return degrees_over(&memory) > degrees_over(&core) ? memory : core;
}

static void describe(struct governor *governor, const struct part *part)
{
	TEXT_FORMAT(governor->reason, "too hot: the %s is at %" PRIu64 " °C, over the limit of %" PRIu64 " °C",
		    part->name, part->celsius.value, part->limit.value);
}

static enum governor_order watch_load(struct governor *governor, const struct part *part, uint64_t now)
{
	if (degrees_over(part) <= 0)
		return GOVERNOR_CARRY_ON;
	describe(governor, part);
	uint64_t *oldest = &governor->pauses_began[governor->pause_count % PAUSES_AN_HOUR];
	if (governor->pause_count >= PAUSES_AN_HOUR && now - *oldest < HOUR) {
		TEXT_APPEND(governor->reason, ", after %d pauses to cool within an hour", PAUSES_AN_HOUR);
		governor->has_given_up = true;
		return GOVERNOR_GIVE_UP;
	}
	*oldest = now;
	governor->pause_count++;
	governor->is_cooling = true;
	return GOVERNOR_PAUSE;
}

static enum governor_order watch_pause(struct governor *governor, const struct part *part, uint64_t now)
{
	const uint64_t paused = now - governor->pauses_began[(governor->pause_count - 1) % PAUSES_AN_HOUR];
	const int64_t over = degrees_over(part);
	const bool has_cooled = over != INT64_MIN && over <= -COOLED_BY_CELSIUS;
	if (paused < (has_cooled ? SHORTEST_PAUSE : LONGEST_PAUSE))
		return GOVERNOR_CARRY_ON;
	if (over <= 0) {
		governor->is_cooling = false;
		return GOVERNOR_RESUME;
	}
	describe(governor, part);
	TEXT_APPEND(governor->reason, ", after a minute without load");
	governor->has_given_up = true;
	return GOVERNOR_GIVE_UP;
}

enum governor_order governor_take(struct governor *governor, const struct reading *reading, uint64_t now)
{
	if (governor->has_given_up)
		return GOVERNOR_CARRY_ON;
	const struct part part = nearest_its_limit(governor, reading);
	return governor->is_cooling ? watch_pause(governor, &part, now) : watch_load(governor, &part, now);
}
