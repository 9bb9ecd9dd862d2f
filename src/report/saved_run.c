#include "report/saved_run.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/json_util.h"
#include "base/text.h"

static const char *const verdicts[] = { "pass", "fail", "incomplete", "pending", NULL };

static int check_choice(const json_t *object, const char *whose, const char *key, const char *const *choices,
			struct error *error)
{
	if (!json_is_string(json_object_get(object, key)))
		return error_set(error, -EINVAL, "%s has no '%s'", whose, key);
	for (; *choices; choices++)
		if (member_is(object, key, *choices))
			return 0;
	return error_set(error, -EINVAL, "%s has the unknown %s '%.40s'", whose, key, member_text(object, key));
}

static int check_list(const json_t *object, const char *whose, const char *key, bool required, struct error *error)
{
	const json_t *list = json_object_get(object, key);
	if (!list)
		return required ? error_set(error, -EINVAL, "%s has no '%s'", whose, key) : 0;
	bool sound = json_is_array(list);
	for (size_t i = 0; i < json_array_size(list); i++)
		sound &= json_is_object(json_array_get(list, i));
	return sound ? 0 : error_set(error, -EINVAL, "'%s' is not a list of objects", key);
}

/* No rendering may show a pass that the rest of the file contradicts. */
static bool can_have_passed(const json_t *run)
{
	const json_t *devices = json_object_get(run, "devices");
	const json_t *records = json_object_get(run, "failures");
	bool sound = json_array_size(devices) > 0 && member_is(run, "state", "ended");
	for (size_t i = 0; i < json_array_size(devices); i++)
		sound &= member_is(json_array_get(devices, i), "verdict", "pass");
	for (size_t i = 0; i < json_array_size(records); i++)
		sound &= member_is(json_array_get(records, i), "severity", "warning");
	return sound;
}

int saved_run_check(const json_t *run, struct error *error)
{
	static const char *const states[] = { "running", "paused", "ended", NULL };
	if (!json_is_object(run))
		return error_set(error, -EINVAL, "it is not a JSON object");
	if (json_object_get(run, "run") && !json_object_get(run, "verdict"))
		return error_set(error, -EINVAL, "it is the daemon's status, whose member 'run' is the run");
	if (check_choice(run, "it", "verdict", verdicts, error) < 0 ||
	    check_choice(run, "it", "state", states, error) < 0 || check_list(run, "it", "devices", true, error) < 0 ||
	    check_list(run, "it", "failures", false, error) < 0 || check_list(run, "it", "samples", false, error) < 0)
		return -EINVAL;
	if (!clock_parse(member_text(run, "started")))
		return error_set(error, -EINVAL, "'started' is not a time such as 2026-01-31T12:00:00Z");

	const json_t *devices = json_object_get(run, "devices");
	for (size_t i = 0; i < json_array_size(devices); i++)
		if (check_choice(json_array_get(devices, i), "a device", "verdict", verdicts, error) < 0 ||
		    check_list(json_array_get(devices, i), "a device", "workloads", true, error) < 0)
			return -EINVAL;
	if (member_is(run, "verdict", "pass") && !can_have_passed(run))
		return error_set(error, -EINVAL, "its verdict is pass, which its state, devices or records contradict");
	return 0;
}

struct device_title saved_device_title(const json_t *device)
{
	struct device identity;
	device_from_json(&identity, device);
	return device_title(&identity);
}

uint64_t saved_device_total(const json_t *device, const char *counter)
{
	const json_t *pairs = json_object_get(device, "workloads");
	uint64_t total = 0;
	for (size_t i = 0; i < json_array_size(pairs); i++)
		total = add_saturating(total, member_count(json_array_get(pairs, i), counter));
	return total;
}

double saved_device_rate(const json_t *device)
{
	const uint64_t usec = member_usec(device, "tested_seconds");
	return usec ? (double)saved_device_total(device, "bytes_moved") * SECOND / (double)usec : 0;
}

double saved_sensor(const json_t *holder, const char *sensor)
{
	const json_t *value = json_object_get(json_object_get(holder, "sensors"), sensor);
	return json_is_number(value) ? json_number_value(value) : NAN;
}

double saved_device_peak(const json_t *run, const json_t *device, const char *sensor)
{
	json_auto_t *samples = saved_items_of(run, "samples", device);
	double peak = saved_sensor(device, sensor);
	for (size_t i = 0; i < json_array_size(samples); i++)
		peak = fmax(peak, saved_sensor(json_array_get(samples, i), sensor));
	return peak;
}

json_t *saved_items_of(const json_t *run, const char *list, const json_t *device)
{
	const json_t *items = json_object_get(run, list);
	json_t *chosen = json_array();
	for (size_t i = 0; i < json_array_size(items); i++)
		if (member_is(json_array_get(items, i), "device", member_text(device, "id")))
			json_array_append(chosen, json_array_get(items, i));
	return chosen;
}

json_t *saved_reasons_of(const json_t *run, const json_t *device)
{
	char subject[64];
	TEXT_FORMAT(subject, "%s: ", saved_device_title(device).text);
	const json_t *reasons = json_object_get(run, "reasons");
	json_t *chosen = json_array();
	for (size_t i = 0; i < json_array_size(reasons); i++)
		if (strncmp(element_text(reasons, i), subject, strlen(subject)) == 0)
			json_array_append(chosen, json_array_get(reasons, i));
	return chosen;
}

bool saved_run_is_strict(const json_t *run)
{
	return member_flag(json_object_get(run, "plan"), "strict");
}

bool saved_pair_failed(const json_t *run, const json_t *pair)
{
	return member_count(pair, "failures") > 0 || (member_count(pair, "warnings") > 0 && saved_run_is_strict(run));
}

bool saved_pair_was_tested(const json_t *pair)
{
	return member_is(pair, "state", "ran") && member_count(pair, "bytes_verified") > 0;
}
