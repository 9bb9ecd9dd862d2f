#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/json_util.h"
#include "base/text.h"
#include "base/units.h"
#include "report/saved_run.h"
#include "report/summary.h"

#define REMARK_SIZE (4 * SENTENCE_SIZE)

enum {
	ROOM_FOR_CHECKS = 68 /* of a line of 80, leaving some for the number of the rest */
};

static void add_driver_checks(const json_t *device, json_t *checks)
{
	json_auto_t *findings = elements_with(json_object_get(device, "findings"), "effect", "driver");
	FOR_EACH(finding, findings)
		FOR_EACH(check, json_object_get(finding, "checks"))
			sentences_add(checks, text_of(check));
}

static void add_driver_issues(const json_t *run, json_t *remarks)
{
	json_auto_t *checks = json_array();
	FOR_EACH(device, json_object_get(run, "devices"))
		add_driver_checks(device, checks);
	if (json_array_size(checks) == 0)
		return;
	char text[REMARK_SIZE];
	TEXT_FORMAT(text, "Known or harmless driver issues: %s", element_text(checks, 0));
	size_t named = 1;
	while (named < json_array_size(checks) &&
	       strlen(text) + strlen(element_text(checks, named)) + 2 <= ROOM_FOR_CHECKS)
		TEXT_APPEND(text, ", %s", element_text(checks, named++));
	if (named < json_array_size(checks))
		TEXT_APPEND(text, " and %zu more", json_array_size(checks) - named);
	sentences_add(remarks, text);
}

static void add_known_issues(const json_t *known, json_t *remarks)
{
	if (!known)
		return;
	const uint64_t excused = member_count(known, "excused");
	const uint64_t skipped = member_count(known, "skipped");
	char text[REMARK_SIZE];
	TEXT_FORMAT(text, "Known issues: %" PRIu64 " record%s excused", excused, text_plural(excused));
	if (skipped)
		TEXT_APPEND(text, ", %" PRIu64 " pair%s skipped", skipped, text_plural(skipped));
	sentences_add(remarks, text);
	FOR_EACH(line, json_object_get(known, "perhaps_fixed")) {
		TEXT_FORMAT(text, "Perhaps fixed: line %" PRIu64 ": %s", member_count(line, "line"),
			    member_text(line, "text"));
		sentences_add(remarks, text);
	}
}

/* `groups` has an array of devices under each key. */
static void add_to_group(json_t *groups, const char *key, json_t *device)
{
	if (!json_object_get(groups, key))
		json_object_set_new(groups, key, json_array());
	json_array_append(json_object_get(groups, key), device);
}

/* Such as " on GPU 2, 5". */
static void append_titles(char text[REMARK_SIZE], const json_t *devices)
{
	text_append(text, REMARK_SIZE, " on %s", saved_device_title(json_array_get(devices, 0)).text);
	for (size_t i = 1; i < json_array_size(devices); i++)
		text_append(text, REMARK_SIZE, ", %" PRIu64, member_count(json_array_get(devices, i), "index"));
}

static void add_unwatched(const json_t *devices, json_t *remarks)
{
	json_auto_t *groups = json_object();
	FOR_EACH(device, devices)
		FOR_EACH(gap, json_object_get(device, "unwatched"))
			add_to_group(groups, member_text(gap, "what"), device);
	char text[REMARK_SIZE] = "";
	const char *what = NULL;
	const json_t *group = NULL;
	json_object_foreach(groups, what, group) {
		TEXT_APPEND(text, "%s%s", *text ? "; " : "Not watched: ", what);
		if (json_array_size(group) < json_array_size(devices))
			append_titles(text, group);
	}
	if (*text)
		sentences_add(remarks, text);
}

static double least_share_covered(const json_t *devices)
{
	double least = 1;
	FOR_EACH(device, devices)
		least = fmin(least, (double)member_count(device, "covered_bytes") /
					    fmax(1, (double)member_count(device, "memory_bytes")));
	return least;
}

static void add_models(const json_t *run, json_t *remarks)
{
	json_auto_t *groups = json_object();
	char text[REMARK_SIZE];
	FOR_EACH(device, json_object_get(run, "devices")) {
		TEXT_FORMAT(text, "%s, driver %s", member_text(device, "name"), member_text(device, "driver"));
		add_to_group(groups, text, device);
	}
	const char *model = NULL;
	const json_t *group = NULL;
	json_object_foreach(groups, model, group) {
		TEXT_FORMAT(text, "%zu x %s", json_array_size(group), model);
		if (!member_flag(run, "check"))
			TEXT_APPEND(text, ", %.1f%% of memory covered", 100 * least_share_covered(group));
		sentences_add(remarks, text);
		if (member_is(json_array_get(group, 0), "type", "cpu"))
			sentences_add(remarks, "The verdict of a CPU device says nothing of any GPU.");
	}
}

static void add_run(const json_t *run, json_t *remarks)
{
	const json_t *plan = json_object_get(run, "plan");
	char text[REMARK_SIZE];
	TEXT_FORMAT(text, "Run %" PRIu64 " on %s, started %s, seed %s", member_count(run, "id"),
		    member_text(json_object_get(run, "host"), "name"), member_text(run, "started"),
		    member_text(plan, "seed"));
	sentences_add(remarks, text);

	*text = '\0';
	if (!member_flag(run, "check"))
		TEXT_FORMAT(text, "Tested for %s", units_duration(member_usec(run, "tested_seconds")).text);
	if (!member_is(run, "state", "ended"))
		TEXT_APPEND(text, " so far; it is %s", member_text(run, "state"));
	else if (member_flag(run, "stopped") && *text)
		TEXT_APPEND(text, ", and stopped");
	if (*member_text(plan, "label"))
		TEXT_APPEND(text, "%sLabel: %s", *text ? ". " : "", member_text(plan, "label"));
	if (*text)
		sentences_add(remarks, text);
}

json_t *summary_remarks(const json_t *run)
{
	json_t *remarks = json_array();
	add_driver_issues(run, remarks);
	add_known_issues(json_object_get(run, "known_issues"), remarks);
	add_unwatched(json_object_get(run, "devices"), remarks);
	add_models(run, remarks);
	add_run(run, remarks);
	return remarks;
}
