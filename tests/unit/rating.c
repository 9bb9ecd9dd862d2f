#include "health/rating.h"

#include "base/json_util.h"
#include "base/text.h"
#include "config/options.h"
#include "unit.h"

#define OF(sensor, value) [SENSOR_##sensor] = { true, value }
#define GB UINT64_C(1000000000)

static const struct reading h100 = {
	{ OF(CORE_CELSIUS, 62), OF(CORE_LIMIT_CELSIUS, 87), OF(POWER_MILLIWATTS, 693000),
	  OF(POWER_LIMIT_MILLIWATTS, 700000), OF(CORE_MHZ, 1700), OF(CORE_MAX_MHZ, 1980), OF(MEMORY_MHZ, 2619),
	  OF(MEMORY_MAX_MHZ, 2619), OF(MEMORY_BUS_BITS, 5120), OF(THROTTLE, THROTTLE_POWER), OF(PCIE_GENERATION, 5),
	  OF(PCIE_MAX_GENERATION, 5), OF(PCIE_WIDTH, 16), OF(PCIE_MAX_WIDTH, 16), OF(ACCESS, ACCESS_PASSED_THROUGH) }
};

/* A sound H100 under `heat` for 20 s, but for what the scene changes. */
struct scene {
	const char *checks;    /* that must be found, in order */
	const char *unwatched; /* a part of the advice; NULL if all must be judged */
	struct reading before; /* in the reading before the load */
	struct reading changes;
	uint32_t from;  /* the reading with which the changes begin */
	uint32_t lasts; /* 0 for ever */
	uint32_t every; /* after so many readings they come again; 0 for never */
	uint32_t readings;
	bool is_light;
	bool is_other_vendor;
	uint64_t sweep;
	uint64_t link;
	uint64_t budget;
	size_t devices;
};

static void add_checks(char found[SENTENCE_SIZE], const struct failure *failures, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!strstr(found, failures[i].check))
			text_append(found, SENTENCE_SIZE, "%s%s", *found ? " " : "", failures[i].check);
}

/* Returns heat_watts. */
static struct maybe play(struct scene scene)
{
	struct settings settings;
	settings_init(&settings, false);
	struct run *run = run_new(&settings.plan);
	json_auto_t *offers =
		json_pack("[{ssss}{ssss}]", "name", "heat", "kind", "coarse", "name", "sweep", "kind", "coarse");
	struct run_device *device = run_add_device(run, &(struct device){ .type = "gpu" }, offers);
	device->budget_bytes = scene.budget ? scene.budget : 70 * GIB;
	device->measured.of[MEASURE_SWEEP] = known(scene.sweep ? scene.sweep : 3000 * GB);
	device->measured.of[MEASURE_LINK_TO_HOST] = known(scene.link ? scene.link : 33 * GB);
	device->measured.of[MEASURE_LINK_TO_DEVICE] = known(40 * GB);

	struct rating_judge judge = { .has_nvml = !scene.is_other_vendor };
	struct failure failures[MAX_RATING_FAILURES];
	char found[SENTENCE_SIZE] = "";
	struct reading reading = h100;
	reading_merge(&reading, &scene.before);
	device->first_reading = reading;
	add_checks(found, failures, rating_take(&judge, &reading, LOAD_NO_WORKER, failures));
	for (uint32_t i = 0; i < (scene.readings ? scene.readings : 40); i++) {
		reading = h100;
		reading.of[SENSOR_ACCESS] = device->first_reading.of[SENSOR_ACCESS];
		if (i >= scene.from &&
		    (!scene.lasts || (i - scene.from) % (scene.every ? scene.every : UINT32_MAX) < scene.lasts))
			reading_merge(&reading, &scene.changes);
		add_checks(found, failures,
			   rating_take(&judge, &reading, rating_load_of(scene.is_light ? "fill" : "heat"), failures));
	}
	add_checks(found, failures, rating_judge_last(&judge, &reading, failures));
	add_checks(found, failures, rating_conclude(&judge, device, larger(scene.devices, 1), failures));

	char advice[SENTENCE_SIZE];
	TEXT_COPY(advice, member_text(json_array_get(device->unwatched, 0), "advice"));
	const struct maybe watts = device->measured.of[MEASURE_HEAT_WATTS];
	run_free(run);
	assert_string_equal(found, scene.checks ? scene.checks : "");
	if (scene.unwatched)
		assert_contains(advice, scene.unwatched);
	else
		assert_string_equal(advice, "");
	return watts;
}

#define PLAY(...) play((struct scene){ __VA_ARGS__ })
#define WITH(...) .changes = { { __VA_ARGS__ } }

static void sound_card_is_judged_whole_and_has_its_power_measured(void **state)
{
	assert_int_equal(PLAY(.checks = "").value, 693);
	assert_int_equal(PLAY(WITH(OF(POWER_MILLIWATTS, 853000)), .from = 5, .lasts = 2).value, 701);
	assert_int_equal(PLAY(.readings = 6).value, 693);
}

static void link_is_judged_under_load_only(void **state)
{
	PLAY(.checks = "rating.link", WITH(OF(PCIE_WIDTH, 8)));
	PLAY(.checks = "rating.link", WITH(OF(PCIE_GENERATION, 4)), .from = 30);
	PLAY(.checks = "rating.link", .unwatched = "not known", WITH(OF(PCIE_WIDTH, 8)), .is_other_vendor = true);
	PLAY(.before = { { OF(PCIE_GENERATION, 1) } }, WITH(OF(PCIE_GENERATION, 1)), .lasts = 3);
	PLAY(.checks = "", .unwatched = "full load", WITH(OF(PCIE_GENERATION, 1)), .is_light = true);
	PLAY(WITH(OF(PCIE_GENERATION, 4), OF(PCIE_MAX_GENERATION, 4)));
}

static void link_rate_needs_room_and_allows_for_neighbours(void **state)
{
	PLAY(.checks = "rating.link_rate", .link = 12 * GB);
	PLAY(.link = 12 * GB, .devices = 8);
	PLAY(.checks = "rating.link_rate", .link = 6 * GB, .devices = 8);
	PLAY(.link = 6 * GB, .budget = 32 * MIB);
	PLAY(.checks = "rating.link", WITH(OF(PCIE_GENERATION, 3), OF(PCIE_WIDTH, 8)), .link = 6 * GB);
}

static void hardware_slowdown_fails_if_it_stays(void **state)
{
	PLAY(.checks = "card.power_brake",
	     WITH(OF(THROTTLE, THROTTLE_BY_HARDWARE), OF(CORE_MHZ, 495), OF(POWER_MILLIWATTS, 215000)),
	     .sweep = 900 * GB);
	PLAY(.checks = "card.power_brake", WITH(OF(THROTTLE, THROTTLE_POWER_BRAKE)), .readings = 6);
	PLAY(.checks = "card.hardware_slowdown", WITH(OF(THROTTLE, THROTTLE_HARDWARE)), .from = 5, .lasts = 20);
	PLAY(.checks = "rating.cooling card.thermal_slowdown",
	     WITH(OF(THROTTLE, THROTTLE_HARDWARE | THROTTLE_THERMAL)));
	PLAY(WITH(OF(THROTTLE, THROTTLE_HARDWARE)), .from = 5, .lasts = 4);
	PLAY(WITH(OF(THROTTLE, THROTTLE_HARDWARE)), .from = 39);
}

static void hardware_slowdown_that_comes_and_goes_is_a_warning(void **state)
{
	PLAY(.checks = "rating.slowdown", WITH(OF(THROTTLE, THROTTLE_POWER_BRAKE)), .lasts = 4, .every = 10);
	PLAY(.checks = "rating.slowdown", WITH(OF(THROTTLE, THROTTLE_HARDWARE)), .from = 5, .lasts = 18);
	PLAY(.checks = "rating.cooling", WITH(OF(THROTTLE, THROTTLE_HARDWARE | THROTTLE_THERMAL)), .lasts = 4,
	     .every = 10);
	PLAY(WITH(OF(THROTTLE, THROTTLE_HARDWARE)), .lasts = 1, .every = 1000, .readings = 50000);
}

static void low_clocks_are_told_apart_by_their_reason(void **state)
{
	PLAY(.checks = "rating.clocks",
	     WITH(OF(CORE_MHZ, 1100), OF(THROTTLE, THROTTLE_CLOCK_SETTING), OF(POWER_MILLIWATTS, 300000)));
	PLAY(.checks = "rating.clocks", WITH(OF(MEMORY_MHZ, 1593)));
	PLAY(.checks = "rating.cooling", WITH(OF(CORE_MHZ, 1100), OF(THROTTLE, THROTTLE_THERMAL)));
	PLAY(WITH(OF(CORE_MHZ, 1100)));
	PLAY(.checks = "", .unwatched = "long enough", WITH(OF(MEMORY_MHZ, 1593)), .readings = 6);
	PLAY(.checks = "", .unwatched = "not known", WITH(OF(THROTTLE, THROTTLE_THERMAL)), .is_other_vendor = true);
	PLAY(.checks = "rating.cooling", .unwatched = "not known",
	     WITH(OF(THROTTLE, THROTTLE_THERMAL), OF(CORE_CELSIUS, 85)), .is_other_vendor = true);
}

static void power_is_judged_once_heat_has_settled(void **state)
{
	assert_int_equal(PLAY(.checks = "rating.power", WITH(OF(POWER_MILLIWATTS, 245000))).value, 245);
	assert_false(
		PLAY(.checks = "", .unwatched = "less than 6 s", WITH(OF(POWER_MILLIWATTS, 245000)), .readings = 11)
			.known);
	/* A run of a minute has two turns of `heat`, of under 5 s each. */
	PLAY(.checks = "rating.power", WITH(OF(POWER_MILLIWATTS, 245000)), .readings = 16);
	PLAY(WITH(OF(POWER_MILLIWATTS, 340000), OF(POWER_LIMIT_MILLIWATTS, 600000),
		  OF(POWER_DEFAULT_MILLIWATTS, 450000)));
	PLAY(.unwatched = "more memory", WITH(OF(POWER_MILLIWATTS, 245000), OF(BUSY_PERCENT, 80)));
	PLAY(WITH(OF(POWER_MILLIWATTS, 245000)), .lasts = 30);
	PLAY(.checks = "", .unwatched = "not known", WITH(OF(POWER_MILLIWATTS, 245000)), .is_other_vendor = true);
}

static void bandwidth_is_held_to_clock_times_width(void **state)
{
	PLAY(.checks = "rating.bandwidth", .sweep = 2300 * GB);
	PLAY(.sweep = 2780 * GB);
	PLAY(WITH(OF(MEMORY_BUS_BITS, 384), OF(MEMORY_MHZ, 6251), OF(MEMORY_MAX_MHZ, 6251)), .sweep = 400 * GB);
	PLAY(.checks = "", .unwatched = "does not tell", WITH(OF(MEMORY_BUS_BITS, 0)), .sweep = 100 * GB);
}

static void card_that_is_not_all_ours_is_not_judged(void **state)
{
	const struct reading poor = { { OF(PCIE_WIDTH, 8), OF(POWER_MILLIWATTS, 245000) } };
	PLAY(.checks = "rating.link rating.power", .changes = poor);
	PLAY(.checks = "", .unwatched = "sliced", .before = { { OF(ACCESS, ACCESS_SLICED) } }, .changes = poor);
	PLAY(.checks = "", .unwatched = "virtual", .before = { { OF(ACCESS, ACCESS_VIRTUAL) } }, .changes = poor);
	PLAY(.checks = "", .unwatched = "shared", .before = { { OF(MEMORY_USED_BYTES, 20 * GIB) } }, .changes = poor);
	PLAY(.checks = "", .unwatched = "shared", .before = { { OF(BUSY_PERCENT, 90) } }, .changes = poor);
	/* A driver that has just started keeps the card busy by itself, as it clears the memory. */
	PLAY(.checks = "rating.link rating.power", .before = { { OF(BUSY_PERCENT, 90), OF(MEMORY_USED_BYTES, MIB) } },
	     .changes = poor);
	PLAY(.checks = "", .unwatched = "shared", WITH(OF(PROCESSES, 2)), .sweep = 1500 * GB);
	PLAY(.checks = "card.power_brake", .unwatched = "shared",
	     WITH(OF(PROCESSES, 2), OF(THROTTLE, THROTTLE_POWER_BRAKE)));
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(sound_card_is_judged_whole_and_has_its_power_measured),
					    cmocka_unit_test(link_is_judged_under_load_only),
					    cmocka_unit_test(link_rate_needs_room_and_allows_for_neighbours),
					    cmocka_unit_test(hardware_slowdown_fails_if_it_stays),
					    cmocka_unit_test(hardware_slowdown_that_comes_and_goes_is_a_warning),
					    cmocka_unit_test(low_clocks_are_told_apart_by_their_reason),
					    cmocka_unit_test(power_is_judged_once_heat_has_settled),
					    cmocka_unit_test(bandwidth_is_held_to_clock_times_width),
					    cmocka_unit_test(card_that_is_not_all_ours_is_not_judged) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
