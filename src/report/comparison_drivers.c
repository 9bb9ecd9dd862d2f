#include <math.h>

#include "base/json_util.h"
#include "report/comparison.h"
#include "report/statistics.h"

#define MIN_CHANGE 0.1
#define SPREADS 3.0

/* Turns the devices' objects of this name into one, with an array of their values for each key. */
static json_t *gather(const json_t *group, const char *name, bool of_all)
{
	json_t *gathered = json_object();
	FOR_EACH(device, json_object_get(group, "devices")) {
		const char *key = NULL;
		json_t *value = NULL;
		json_object_foreach(json_object_get(device, name), key, value) {
			if (!json_object_get(gathered, key))
				json_object_set_new(gathered, key, json_array());
			if (of_all || member_is(device, "verdict", "pass"))
				json_array_append(json_object_get(gathered, key), value);
		}
	}
	return gathered;
}

static json_t *checks_only_in(json_t *checks, const json_t *others)
{
	json_t *list = json_array();
	const char *check = NULL;
	json_t *severities = NULL;
	json_object_foreach(checks, check, severities)
		if (!json_object_get(others, check))
			json_array_append_new(list, json_pack("{sssssI}", "check", check, "severity",
							      element_text(severities, 0), "devices",
							      (json_int_t)json_array_size(severities)));
	return list;
}

static json_t *pairs_only_in(json_t *pairs, const json_t *others)
{
	json_t *list = json_array();
	const char *pair = NULL;
	json_t *rates = NULL;
	json_object_foreach(pairs, pair, rates)
		if (!json_object_get(others, pair))
			json_array_append_new(list, json_string(pair));
	return list;
}

static json_t *changed_rates(json_t *older, const json_t *newer)
{
	json_t *list = json_array();
	const char *pair = NULL;
	json_t *rates = NULL;
	json_object_foreach(older, pair, rates) {
		const struct typical before = typical_of(rates);
		const struct typical after = typical_of(json_object_get(newer, pair));
		const double noise = SPREADS * fmax(before.spread, after.spread);
		if (before.median > 0 && fabs(after.median - before.median) > fmax(MIN_CHANGE * before.median, noise))
			json_array_append_new(list,
					      json_pack("{sssf}", "pair", pair, "ratio", after.median / before.median));
	}
	return list;
}

static json_t *describe_side(const json_t *group)
{
	const json_t *devices = json_object_get(group, "devices");
	json_auto_t *failed = elements_with(devices, "verdict", "fail");
	return json_pack("{sssIsOsIsO}", "driver", member_text(group, "driver"), "devices",
			 (json_int_t)json_array_size(devices), "passed", json_object_get(group, "passed"), "failed",
			 (json_int_t)json_array_size(failed), "median", json_object_get(group, "median"));
}

json_t *comparison_of_drivers(const json_t *older, const json_t *newer)
{
	json_auto_t *old_checks = gather(older, "checks", true);
	json_auto_t *new_checks = gather(newer, "checks", true);
	json_auto_t *old_pairs = gather(older, "pairs", false);
	json_auto_t *new_pairs = gather(newer, "pairs", false);
	return json_pack("{ss ss so so so so so so so}", "model", member_text(older, "model"), "plan",
			 member_text(older, "plan"), "from", describe_side(older), "to", describe_side(newer),
			 "new_checks", checks_only_in(new_checks, old_checks), "gone_checks",
			 checks_only_in(old_checks, new_checks), "new_pairs", pairs_only_in(new_pairs, old_pairs),
			 "gone_pairs", pairs_only_in(old_pairs, new_pairs), "rates",
			 changed_rates(old_pairs, new_pairs));
}
