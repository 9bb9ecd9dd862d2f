#include "health/rating.h"

#include <inttypes.h>
#include <string.h>

#include "health/unwatched.h"

/* The least that a sound card reaches, as a share of its rating. docs/performance.md has what an H100 does. */
#define MIN_CORE_CLOCK 0.7
#define MIN_MEMORY_CLOCK 0.85
#define MIN_POWER 0.6
#define MIN_HBM_BANDWIDTH 0.7
#define MIN_GDDR_BANDWIDTH 0.5 /* its ECC takes a part of the traffic */
#define MIN_LINK_RATE 0.25
#define AT_POWER_LIMIT 0.9

#define MAX_IDLE_BYTES (2 * GIB)
#define MIN_PROGRAM_BYTES (64 * MIB) /* that any program on a card takes */
#define MIN_LINK_BUDGET GIB

enum {
	/* In readings. */
	SLOWDOWN_LASTS = 20,
	SLOW_LINK_LASTS = 4,
	LOW_CLOCKS_LAST = 10,
	HEAT_SETTLES = 12,
	LINK_SETTLES = 20,
	SLOWDOWNS_ADD_UP = 10,
	SLOWDOWN_FADES = 20, /* so many without a slowdown make up for one with it */

	MAX_IDLE_PERCENT = 20,
	MIN_BUSY_PERCENT = 90,
	NEAR_LIMIT_CELSIUS = 5,
	MIN_HBM_BITS = 1024,
};

enum rating_load rating_load_of(const char *workload)
{
	static const char *const heavy[] = { BACKGROUND_WORKLOAD, "sweep", "compute" };
	for (size_t i = 0; i < COUNT_OF(heavy); i++)
		if (strcmp(workload, heavy[i]) == 0)
			return LOAD_HEAVY;
	return strcmp(workload, "heat") == 0 ? LOAD_HEAT : LOAD_LIGHT;
}

static bool falls_short(uint64_t value, uint64_t rating, double share)
{
	return value > 0 && (double)value < share * (double)rating;
}

/* A trouble that is there in most readings adds up, and a passing one fades. */
static bool lasts(uint32_t *level, bool is_there, uint32_t readings)
{
	*level = (uint32_t)(is_there ? smaller(*level + 1, readings) : subtract_or_zero(*level, 1));
	return *level == readings;
}

static struct failure describe_hardware_slowdown(const struct reading *reading)
{
	const uint64_t reasons = reading->of[SENSOR_THROTTLE].value;
	if (reasons & THROTTLE_POWER_BRAKE)
		return failure_make("card.power_brake", "the host holds the card's power brake on");
	if (reasons & THROTTLE_THERMAL)
		return failure_make("card.thermal_slowdown", "the card's thermal hardware slowdown stays on");
	return failure_make("card.hardware_slowdown", "the card's hardware slowdown stays on");
}

/* Some of AMD's chips always give a thermal reason, so it needs the temperature to back it. */
static bool is_too_warm(const struct rating_judge *judge, const struct maybe *of)
{
	const struct maybe core = of[SENSOR_CORE_LIMIT_CELSIUS];
	const struct maybe memory = of[SENSOR_MEMORY_LIMIT_CELSIUS];
	return (of[SENSOR_THROTTLE].value & THROTTLE_THERMAL) &&
	       (judge->has_nvml || (core.known && of[SENSOR_CORE_CELSIUS].value + NEAR_LIMIT_CELSIUS >= core.value) ||
		(memory.known && of[SENSOR_MEMORY_CELSIUS].value + NEAR_LIMIT_CELSIUS >= memory.value));
}

/* At its power limit, a sound card lowers its core's clock. */
static bool has_low_clocks(const struct maybe *of)
{
	const uint64_t other_causes = THROTTLE_POWER | THROTTLE_THERMAL | THROTTLE_BY_HARDWARE;
	return falls_short(of[SENSOR_MEMORY_MHZ].value, of[SENSOR_MEMORY_MAX_MHZ].value, MIN_MEMORY_CLOCK) ||
	       (falls_short(of[SENSOR_CORE_MHZ].value, of[SENSOR_CORE_MAX_MHZ].value, MIN_CORE_CLOCK) &&
		!(of[SENSOR_THROTTLE].value & other_causes));
}

static size_t judge_under_load(struct rating_judge *judge, const struct reading *reading, struct failure *failures)
{
	const struct maybe *of = reading->of;
	struct failure *next = failures;
	const bool is_slow = falls_short(of[SENSOR_PCIE_GENERATION].value, of[SENSOR_PCIE_MAX_GENERATION].value, 1) ||
			     falls_short(of[SENSOR_PCIE_WIDTH].value, of[SENSOR_PCIE_MAX_WIDTH].value, 1);
	if (lasts(&judge->levels.slow_link, is_slow, SLOW_LINK_LASTS))
		*next++ = failure_make("rating.link",
				       "under load, a PCIe link to the card runs at Gen%" PRIu64 " x%" PRIu64
				       ", where both of its ends can do Gen%" PRIu64 " x%" PRIu64,
				       of[SENSOR_PCIE_GENERATION].value, of[SENSOR_PCIE_WIDTH].value,
				       of[SENSOR_PCIE_MAX_GENERATION].value, of[SENSOR_PCIE_MAX_WIDTH].value);
	if (lasts(&judge->levels.too_warm, is_too_warm(judge, of), LOW_CLOCKS_LAST)) {
		*next++ = failure_make("rating.cooling",
				       "under load, the card keeps its clocks down for a thermal reason");
		judge->was_held_back = true;
	}
	if (lasts(&judge->levels.low_clocks, has_low_clocks(of), LOW_CLOCKS_LAST)) {
		*next++ = failure_make(
			"rating.clocks",
			"under load, the core's clock stays at %" PRIu64 " MHz of %" PRIu64
			", and the memory's at %" PRIu64 " MHz of %" PRIu64 "%s",
			of[SENSOR_CORE_MHZ].value, of[SENSOR_CORE_MAX_MHZ].value, of[SENSOR_MEMORY_MHZ].value,
			of[SENSOR_MEMORY_MAX_MHZ].value,
			of[SENSOR_THROTTLE].value & THROTTLE_CLOCK_SETTING ? ", because of a clock setting" : "");
		judge->was_held_back = true;
	}
	return (size_t)(next - failures);
}

/* Why the card's rating says nothing of what this device can do, or NULL. */
static const char *reason_not_to_judge(const struct rating_judge *judge, const struct reading *reading)
{
	if (reading->of[SENSOR_ACCESS].value == ACCESS_VIRTUAL)
		return "the card is virtual; test it on its host, or passed through whole";
	if (reading->of[SENSOR_ACCESS].value == ACCESS_SLICED)
		return "the card is sliced; test it whole";
	if (judge->has_guests)
		return "`peer` shares the card with the workers of other cards; test it without that workload";
	return judge->is_shared ? "the card is shared with other programs; test it alone" : NULL;
}

/*
 * A container may hide other programs' processes, but not the memory and the time that they had before us. A card that
 * is busy with none of its memory in use is being cleared by its driver.
 */
static bool is_in_use(const struct maybe *of)
{
	const struct maybe used = of[SENSOR_MEMORY_USED_BYTES];
	return used.value > MAX_IDLE_BYTES ||
	       (of[SENSOR_BUSY_PERCENT].value > MAX_IDLE_PERCENT && (!used.known || used.value > MIN_PROGRAM_BYTES));
}

static size_t judge_hardware_slowdown(struct rating_judge *judge, const struct reading *reading,
				      struct failure *failure)
{
	const uint64_t reasons = reading->of[SENSOR_THROTTLE].value;
	const bool is_slowed = reasons & THROTTLE_BY_HARDWARE;
	judge->slowed_readings += is_slowed;
	uint64_t *recent = &judge->recent_slowdowns;
	*recent = is_slowed ? *recent + SLOWDOWN_FADES : subtract_or_zero(*recent, 1);
	if (is_slowed && *recent >= (uint64_t)SLOWDOWNS_ADD_UP * SLOWDOWN_FADES) {
		judge->recurring_reasons |= reasons;
		judge->was_held_back = true;
	}
	if (!lasts(&judge->levels.slowed_by_hardware, is_slowed, SLOWDOWN_LASTS))
		return 0;
	judge->slowdown_has_stayed = true;
	*failure = describe_hardware_slowdown(reading);
	return 1;
}

size_t rating_take(struct rating_judge *judge, const struct reading *reading, enum rating_load load,
		   struct failure failures[MAX_RATING_FAILURES])
{
	const struct maybe *of = reading->of;
	if (judge->readings++ == 0 && load == LOAD_NO_WORKER)
		judge->is_shared = is_in_use(of);
	judge->is_shared |= load >= LOAD_HEAVY && of[SENSOR_PROCESSES].value > 1;

	const size_t found = judge_hardware_slowdown(judge, reading, failures);
	if (load < LOAD_HEAVY)
		return found;
	const uint64_t milliwatts = of[SENSOR_POWER_MILLIWATTS].value;
	judge->best_milliwatts = larger(judge->best_milliwatts, smaller(milliwatts, judge->last_milliwatts));
	judge->last_milliwatts = milliwatts;
	judge->loaded_readings++;
	/*
	 * With little memory or one thread, the card idles between kernels, and a sound one draws little. An H100 80GB
	 * HBM3 was 15 to 32% busy at 140 to 210 W with 32 MiB and one thread, and 87% at 620 to 740 W with 256 MiB.
	 */
	const bool is_busy = !of[SENSOR_BUSY_PERCENT].known || of[SENSOR_BUSY_PERCENT].value >= MIN_BUSY_PERCENT;
	if (load == LOAD_HEAT && is_busy && milliwatts > 0) {
		judge->heat_readings++;
		judge->summed_heat_milliwatts += milliwatts;
	}
	reading_merge(&judge->loaded, reading);
	return found + (reason_not_to_judge(judge, reading) ? 0 : judge_under_load(judge, reading, failures + found));
}

size_t rating_judge_last(const struct rating_judge *judge, const struct reading *reading, struct failure *failure)
{
	const uint64_t reasons = judge->recurring_reasons;
	if ((reading->of[SENSOR_THROTTLE].value & THROTTLE_BY_HARDWARE) && 2 * judge->slowed_readings > judge->readings)
		*failure = describe_hardware_slowdown(reading);
	else if (reasons && !judge->slowdown_has_stayed)
		*failure = failure_make(reasons & THROTTLE_THERMAL ? "rating.cooling" : "rating.slowdown",
					"the card's %s came and went: it was on in %" PRIu64 " of %" PRIu64 " readings",
					reasons & THROTTLE_POWER_BRAKE ? "power brake" : "hardware slowdown",
					judge->slowed_readings, judge->readings);
	else
		return 0;
	return 1;
}

static bool has_workload(const struct run_device *device, const char *workload)
{
	for (size_t i = 0; i < device->pair_count; i++)
		if (strcmp(device->pairs[i].workload, workload) == 0 && !device->pairs[i].skipped)
			return true;
	return false;
}

/* A limit that has been raised above its default may be out of a sound card's reach. */
static uint64_t rated_milliwatts(const struct rating_judge *judge)
{
	const uint64_t limit = judge->loaded.of[SENSOR_POWER_LIMIT_MILLIWATTS].value;
	const uint64_t usual = judge->loaded.of[SENSOR_POWER_DEFAULT_MILLIWATTS].value;
	return usual ? smaller(limit, usual) : limit;
}

/* The mean, as single readings swing far about the limit. A card below its limit may still have been speeding up. */
static struct measures measure_heat(const struct rating_judge *judge)
{
	const uint64_t mean = judge->summed_heat_milliwatts / larger(judge->heat_readings, 1);
	const uint64_t limit = rated_milliwatts(judge);
	struct measures heat = { 0 };
	if (judge->heat_readings >= HEAT_SETTLES || (limit && (double)mean >= AT_POWER_LIMIT * (double)limit))
		heat.of[MEASURE_HEAT_WATTS] = known(mean / 1000);
	return heat;
}

static size_t judge_power(const struct rating_judge *judge, struct run_device *device, struct failure *failure)
{
	const uint64_t limit = rated_milliwatts(judge);
	const uint64_t drawn = judge->best_milliwatts;
	const bool is_short = falls_short(drawn, limit, MIN_POWER);
	const char *advice = NULL;
	if (!drawn || (is_short && judge->heat_readings < HEAT_SETTLES))
		advice = "`heat` kept the card busy for less than 6 s, or its power is not known; run for longer, "
			 "with more memory";
	else if (!limit)
		advice = "the driver does not tell the limit; hold heat_watts to a limits file";
	unwatched_set(device, "power against its limit", has_workload(device, "heat") ? advice : NULL);
	if (advice || !is_short || judge->was_held_back)
		return 0;
	*failure = failure_make("rating.power",
				"under `heat` the card's power reached %" PRIu64 " W, of a limit of %" PRIu64 " W",
				drawn / 1000, limit / 1000);
	return 1;
}

/* The memory moves data on both edges of the clock that NVML tells. */
static size_t judge_bandwidth(const struct rating_judge *judge, struct run_device *device, struct failure *failure)
{
	const uint64_t bits = judge->loaded.of[SENSOR_MEMORY_BUS_BITS].value;
	const uint64_t rating = 2 * judge->loaded.of[SENSOR_MEMORY_MAX_MHZ].value * 1000000 * bits / 8;
	const uint64_t rate = device->measured.of[MEASURE_SWEEP].value;
	const char *advice = NULL;
	if (!rating)
		advice =
			"the driver does not tell the memory's clock and width; hold the sweep's rate to a limits file";
	else if (!rate)
		advice = "the sweep did not have enough of the card to itself; run for longer, with more memory";
	unwatched_set(device, "memory bandwidth", has_workload(device, "sweep") ? advice : NULL);
	if (judge->was_held_back ||
	    !falls_short(rate, rating, bits >= MIN_HBM_BITS ? MIN_HBM_BANDWIDTH : MIN_GDDR_BANDWIDTH))
		return 0;
	*failure = failure_make(
		"rating.bandwidth",
		"the sweep's bandwidth reached %.0f GB/s, where the memory's clock and bus width give %.0f GB/s",
		(double)rate / 1e9, (double)rating / 1e9);
	return 1;
}

/* Against the link as it ran, so that a slow link is reported once. Cards may share a switch, so several get half. */
static size_t judge_link_rate(const struct rating_judge *judge, const struct run_device *device, size_t devices_in_run,
			      struct failure *failure)
{
	const uint64_t generation = smaller(judge->loaded.of[SENSOR_PCIE_GENERATION].value, 8);
	const uint64_t capacity = judge->loaded.of[SENSOR_PCIE_WIDTH].value * 123000000 << generation;
	const uint64_t rate = smaller(device->measured.of[MEASURE_LINK_TO_DEVICE].value,
				      device->measured.of[MEASURE_LINK_TO_HOST].value);
	if (device->budget_bytes < MIN_LINK_BUDGET || judge->loaded_readings < LINK_SETTLES ||
	    !falls_short(rate, capacity, devices_in_run > 1 ? MIN_LINK_RATE / 2 : MIN_LINK_RATE))
		return 0;
	*failure = failure_make("rating.link_rate",
				"transfers reached %.1f GB/s one way, over a PCIe link that carries %.1f GB/s",
				(double)rate / 1e9, (double)capacity / 1e9);
	return 1;
}

size_t rating_conclude(const struct rating_judge *judge, struct run_device *device, size_t devices_in_run,
		       struct failure failures[MAX_RATING_FAILURES])
{
	const struct measures heat = measure_heat(judge);
	measures_keep_best(&device->measured, &heat);

	const char *advice = reason_not_to_judge(judge, &device->first_reading);
	if (!advice && !reading_tells_of_card(&device->first_reading))
		advice = "it needs the card's sensors";
	if (!advice && judge->loaded_readings <
			       (judge->levels.low_clocks || judge->levels.too_warm ? LOW_CLOCKS_LAST : SLOW_LINK_LASTS))
		advice = "the card was not under full load for long enough; run for longer, with `heat`";
	unwatched_set(device, "the card's rating", advice);
	if (advice)
		return 0;
	if (!judge->has_nvml) {
		unwatched_set(device, "clocks, power and bandwidth",
			      "what this vendor's sound cards reach is not known; hold them to a limits file");
		return 0;
	}
	size_t found = judge_power(judge, device, failures);
	found += judge_bandwidth(judge, device, failures + found);
	return found + judge_link_rate(judge, device, devices_in_run, failures + found);
}
