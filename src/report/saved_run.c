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
	FOR_EACH(item, list)
		sound &= json_is_object(item);
	return sound ? 0 : error_set(error, -EINVAL, "'%s' is not a list of objects", key);
}

/* No rendering may show a pass that the rest of the file contradicts. */
static bool can_have_passed(const json_t *run)
{
	const json_t *devices = json_object_get(run, "devices");
	bool sound = json_array_size(devices) > 0 && member_is(run, "state", "ended");
	FOR_EACH(device, devices)
		sound &= member_is(device, "verdict", "pass");
	FOR_EACH(record, json_object_get(run, "failures"))
		sound &= !saved_record_fails(run, record);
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

	FOR_EACH(device, json_object_get(run, "devices"))
		if (check_choice(device, "a device", "verdict", verdicts, error) < 0 ||
		    check_list(device, "a device", "workloads", true, error) < 0)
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
	uint64_t total = 0;
	FOR_EACH(pair, json_object_get(device, "workloads"))
		total = add_saturating(total, member_count(pair, counter));
	return total;
}

double saved_device_rate(const json_t *device)
{
	const uint64_t usec = member_usec(device, "tested_seconds");
	return usec ? (double)saved_device_total(device, "bytes_moved") * SECOND / (double)usec : 0;
}

double saved_number(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	return json_is_number(value) ? json_number_value(value) : NAN;
}

double saved_sensor(const json_t *holder, const char *sensor)
{
	return saved_number(json_object_get(holder, "sensors"), sensor);
}

double saved_device_peak(const json_t *run, const json_t *device, const char *sensor)
{
	json_auto_t *samples = saved_items_of(run, "samples", device);
	double peak = fmax(saved_sensor(device, sensor), saved_number(json_object_get(device, "sensors_peak"), sensor));
	FOR_EACH(sample, samples)
		peak = fmax(peak, saved_sensor(sample, sensor));
	return peak;
}

json_t *saved_items_of(const json_t *run, const char *list, const json_t *device)
{
	return elements_with(json_object_get(run, list), "device", member_text(device, "id"));
}

json_t *saved_reasons_of(const json_t *run, const json_t *device)
{
	char subject[64];
	TEXT_FORMAT(subject, "%s: ", saved_device_title(device).text);
	json_t *chosen = json_array();
	FOR_EACH(reason, json_object_get(run, "reasons"))
		if (strncmp(text_of(reason), subject, strlen(subject)) == 0)
			json_array_append(chosen, reason);
	return chosen;
}

bool saved_needs_action(const json_t *judged)
{
	return *member_text(judged, "action") && !member_is(judged, "action", "none");
}

json_t *saved_actions(const json_t *run)
{
	json_t *sentences = json_array();
	bool run_needs_more = saved_needs_action(run);
	FOR_EACH(device, json_object_get(run, "devices")) {
		if (saved_needs_action(device))
			json_array_append_new(sentences, json_sprintf("%s for %s. %s", member_text(device, "action"),
								      saved_device_title(device).text,
								      member_text(device, "advice")));
		run_needs_more &= !member_is(device, "action", member_text(run, "action"));
	}
	if (run_needs_more)
		json_array_append_new(sentences,
				      json_sprintf("%s. %s", member_text(run, "action"), member_text(run, "advice")));
	return sentences;
}

json_t *saved_unwatched(const json_t *run, const json_t *device)
{
	json_t *sentences = json_array();
	FOR_EACH(each, json_object_get(run, "devices")) {
		char subject[64] = "";
		if (!device)
			TEXT_FORMAT(subject, "%s: ", saved_device_title(each).text);
		FOR_EACH(gap, !device || device == each ? json_object_get(each, "unwatched") : NULL)
			json_array_append_new(sentences, json_sprintf("%s%s%s%s", subject, member_text(gap, "what"),
								      *member_text(gap, "advice") ? ": " : "",
								      member_text(gap, "advice")));
	}
	return sentences;
}

static size_t count_records_of_findings(const json_t *judged)
{
	size_t count = 0;
	FOR_EACH(finding, json_object_get(judged, "findings"))
		count += json_array_size(json_object_get(finding, "records"));
	return count;
}

size_t saved_records_left_out(const json_t *run)
{
	size_t count = count_records_of_findings(run);
	FOR_EACH(device, json_object_get(run, "devices"))
		count += count_records_of_findings(device);
	return subtract_or_zero(count, json_array_size(json_object_get(run, "failures")));
}

bool saved_run_is_strict(const json_t *run)
{
	return member_flag(json_object_get(run, "plan"), "strict");
}

bool saved_record_fails(const json_t *run, const json_t *record)
{
	const json_t *plan = json_object_get(run, "plan");
	if (!member_is(record, "severity", "warning"))
		return true;
	return !member_count(record, "known_issue_line") &&
	       (saved_run_is_strict(run) ||
		array_has_text(json_object_get(plan, "fail_on"), member_text(record, "class")));
}

bool saved_pair_failed(const json_t *run, const json_t *device, const json_t *pair)
{
	if (member_count(pair, "failures") > 0)
		return true;
	if (member_count(pair, "warnings") == member_count(pair, "excused"))
		return false;
	FOR_EACH(record, json_object_get(run, "failures"))
		if (member_is(record, "device", member_text(device, "id")) &&
		    member_is(record, "workload", member_text(pair, "name")) &&
		    member_is(record, "kind", member_text(pair, "kind")) && saved_record_fails(run, record))
			return true;
	return saved_run_is_strict(run);
}

bool saved_pair_was_tested(const json_t *pair)
{
	return member_is(pair, "state", "ran") && member_count(pair, "bytes_verified") > 0;
}
