/* Groups devices by model, plan and driver, ranks each group, and marks its outliers. */
#include <math.h>
#include <string.h>

#include "base/json_util.h"
#include "base/text.h"
#include "model/measures.h"
#include "report/comparison.h"
#include "report/statistics.h"

/* To be marked, a device must lie beyond both the margin and the usual spread of its group. */
#define SLOW_MARGIN 0.1
#define HOT_MARGIN_CELSIUS 8.0
#define SPREADS 3.0

enum {
	MIN_PEERS = 3
};

static int badness(const json_t *device)
{
	return !member_is(device, "verdict", "pass") + member_is(device, "verdict", "fail");
}

static int best_first(const json_t *first, const json_t *second)
{
	const double slower = json_number_value(json_object_get(second, "bytes_per_second")) -
			      json_number_value(json_object_get(first, "bytes_per_second"));
	return badness(first) != badness(second) ? badness(first) - badness(second) : (slower > 0) - (slower < 0);
}

static int by_model_and_plan(const json_t *first, const json_t *second)
{
	const int by_model = strcmp(member_text(first, "model"), member_text(second, "model"));
	return by_model ? by_model : strcmp(member_text(first, "plan"), member_text(second, "plan"));
}

static int by_group(const json_t *first, const json_t *second)
{
	const int order = by_model_and_plan(first, second);
	return order ? order : strverscmp(member_text(first, "driver"), member_text(second, "driver"));
}

/* Where the item belongs in a sorted array: after those that rank before it or equal. */
static size_t place_for(const json_t *array, const json_t *item, int (*order)(const json_t *, const json_t *))
{
	size_t low = 0;
	for (size_t high = json_array_size(array); low < high;) {
		const size_t middle = (low + high) / 2;
		if (order(json_array_get(array, middle), item) > 0)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static void add_to_group(json_t *groups, json_t *device)
{
	const char *plan = member_text(device, "plan");
	json_auto_t *group = json_pack("{sssssss[]}", "model", member_text(device, "name"), "plan", plan, "driver",
				       member_text(device, "driver"), "devices");
	size_t place = place_for(groups, group, by_group);
	if (place == 0 || by_group(json_array_get(groups, place - 1), group) != 0)
		json_array_insert(groups, place++, group);
	json_t *devices = json_object_get(json_array_get(groups, place - 1), "devices");
	json_array_insert_new(devices, place_for(devices, device, best_first), json_copy(device));
}

/* A card has one place in a group, that of its newest run there. Other drivers and loads are other groups. */
static void add_card(json_t *groups, const json_t *runs)
{
	json_auto_t *placed = json_object();
	FOR_EACH(device, runs) {
		char group[4096];
		TEXT_FORMAT(group, "%s; %s", member_text(device, "driver"), member_text(device, "plan"));
		if (json_object_get(placed, group))
			continue;
		json_object_set_new(placed, group, json_true());
		add_to_group(groups, device);
	}
}

/* Only devices that passed set the standard: hangs and early ends distort the others' figures. */
static struct typical find_typical(json_t *group, const char *key)
{
	json_auto_t *numbers = json_array();
	FOR_EACH(device, json_object_get(group, "devices"))
		if (member_is(device, "verdict", "pass"))
			json_array_append(numbers, json_object_get(device, key));
	const struct typical typical = typical_of(numbers);
	if (typical.count > 0)
		json_object_set_new(json_object_get(group, "median"), key, json_real(typical.median));
	return typical;
}

static bool is_slow(const json_t *device, const char *key, struct typical rate)
{
	const json_t *value = json_object_get(device, key);
	return value && rate.count >= MIN_PEERS && member_is(device, "verdict", "pass") &&
	       rate.median - json_number_value(value) > fmax(SLOW_MARGIN * rate.median, SPREADS * rate.spread);
}

static bool is_hot(const json_t *device, const char *sensor, struct typical peak)
{
	const double excess = json_number_value(json_object_get(device, sensor)) - peak.median;
	return peak.count >= MIN_PEERS && excess > fmax(HOT_MARGIN_CELSIUS, SPREADS * peak.spread);
}

static void judge_group(json_t *group)
{
	const json_t *devices = json_object_get(group, "devices");
	json_object_set_new(group, "median", json_object());
	const struct typical rate = find_typical(group, "bytes_per_second");
	const struct typical core = find_typical(group, "core_celsius");
	const struct typical memory = find_typical(group, "memory_celsius");
	find_typical(group, "power_watts");
	member_set_count(group, "passed", rate.count);
	json_object_set_new(group, "judged", json_boolean(rate.count >= MIN_PEERS));
	for (size_t i = 0; i < json_array_size(devices); i++) {
		json_t *device = json_array_get(devices, i);
		json_t *marks = json_array();
		if (is_slow(device, "bytes_per_second", rate))
			sentences_add(marks, "slow");
		if (is_hot(device, "core_celsius", core) || is_hot(device, "memory_celsius", memory))
			sentences_add(marks, "hot");
		member_set_count(device, "rank", i + 1);
		json_object_set_new(device, "marks", marks);
	}
	for (const struct figure *figure = figures; figure < figures + MEASURE_COUNT; figure++) {
		const struct typical typical = find_typical(group, figure->key);
		FOR_EACH(device, devices)
			if (is_slow(device, figure->key, typical))
				json_array_append_new(json_object_get(device, "marks"),
						      json_sprintf("low %s", figure->title));
	}
}

static void drop_working_data(const json_t *group)
{
	FOR_EACH(device, json_object_get(group, "devices")) {
		json_object_del(device, "plan");
		json_object_del(device, "pairs");
		json_object_del(device, "checks");
	}
}

json_t *comparison_make(const json_t *digests)
{
	json_t *groups = json_array();
	json_t *not_passed = json_array();
	json_auto_t *cards = comparison_cards(digests);
	FOR_EACH(runs, cards)
		add_card(groups, runs);
	FOR_EACH(run, digests)
		if (!member_is(run, "verdict", "pass"))
			json_array_append_new(not_passed, json_pack("{ssssssss}", "file", member_text(run, "file"),
								    "host", member_text(run, "host"), "verdict",
								    member_text(run, "verdict"), "reason",
								    member_text(run, "reason")));

	json_t *changes = json_array();
	for (size_t i = 0; i < json_array_size(groups); i++) {
		json_t *group = json_array_get(groups, i);
		judge_group(group);
		if (i > 0 && by_model_and_plan(json_array_get(groups, i - 1), group) == 0)
			json_array_append_new(changes, comparison_of_drivers(json_array_get(groups, i - 1), group));
	}
	FOR_EACH(group, groups)
		drop_working_data(group);
	return json_pack("{sI so so so so so}", "runs", (json_int_t)json_array_size(digests), "cards",
			 comparison_count_cards(cards), "groups", groups, "driver_changes", changes, "not_passed",
			 not_passed, "warnings", comparison_warnings(digests));
}
