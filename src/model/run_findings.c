#include "model/run_findings.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/heap.h"
#include "base/json_util.h"
#include "base/text.h"

enum {
	WORKLOADS_IN_TITLE = 3
};

enum effect {
	EFFECT_FAILS,
	EFFECT_WARNS,
	EFFECT_DRIVER,
	EFFECT_COUNT,
};

static const char *const effect_names[EFFECT_COUNT] = { "fails", "warns", "driver" };

/* `is_left` marks the records that are in no finding yet. */
struct gathering {
	const struct run *run;
	bool *is_left;
	enum effect effect;
};

static enum effect effect_of(const struct run *run, const struct failure *record)
{
	if (plan_fails_on(&run->plan, record))
		return EFFECT_FAILS;
	return failure_is_harmless(record) ? EFFECT_DRIVER : EFFECT_WARNS;
}

static const struct failure *graver_if_left(const struct gathering *gathering, size_t index, const struct failure *best)
{
	const struct failure *record = &gathering->run->failures[index];
	return gathering->is_left[index] && (!best || failure_is_graver(record, best)) ? record : best;
}

/* The verdict weighs only the gravest of each group, so those go first, and both name the same decisive record. */
static const struct failure *find_gravest_left(const struct gathering *gathering)
{
	const struct run *run = gathering->run;
	const struct failure *of_groups = NULL;
	const struct failure *of_all = NULL;
	for (size_t i = 0; i < run->group_count; i++)
		of_groups = graver_if_left(gathering, run->groups[i].gravest, of_groups);
	for (size_t i = 0; !of_groups && i < run->failure_count; i++)
		of_all = graver_if_left(gathering, i, of_all);
	return of_groups ? of_groups : of_all;
}

static bool is_wrong_data(const struct failure *record)
{
	return record->category == CLASS_MISCOMPARE || record->category == CLASS_ATOMICITY ||
	       record->category == CLASS_ORDERING;
}

static bool names_its_cause(const struct failure *record)
{
	return record->diagnosis.cause == CAUSE_STUCK_CELL || diagnosis_blames_driver(&record->diagnosis);
}

static bool shares_cause(const struct failure *gravest, const struct failure *other)
{
	/* Each rule of the specification and each limit stands alone, although they share a row of the checks. */
	if (gravest->category == CLASS_CONFORMANCE || gravest->category == CLASS_DEGRADED ||
	    gravest->category == CLASS_API_ERROR)
		return strcmp(gravest->check, other->check) == 0;
	const struct advice advice = failure_advice(other);
	if (strcmp(advice.cause, failure_advice(gravest).cause) == 0)
		return true;
	if (!is_wrong_data(gravest) || !is_wrong_data(other) || names_its_cause(other))
		return false;
	/* Other wrong data is put down to a cause that has been shown, and to any if it points nowhere itself. */
	return names_its_cause(gravest) || advice.action == ACTION_RETEST;
}

/* Such as "15 miscompares in sweep, heat". */
static void write_title(const struct failure *gravest, uint64_t count, const json_t *workloads, json_t *finding)
{
	char title[SENTENCE_SIZE];
	TEXT_FORMAT(title, "%" PRIu64 " %s", count, failure_class_noun(gravest->category, count));
	for (size_t i = 0; i < smaller(json_array_size(workloads), WORKLOADS_IN_TITLE); i++)
		TEXT_APPEND(title, "%s%s", i ? ", " : " in ", element_text(workloads, i));
	if (json_array_size(workloads) > WORKLOADS_IN_TITLE)
		TEXT_APPEND(title, " and %zu more", json_array_size(workloads) - WORKLOADS_IN_TITLE);
	member_set_text(finding, "title", title);
}

static json_t *take_finding(const struct gathering *gathering, const struct failure *gravest)
{
	const struct run *run = gathering->run;
	json_auto_t *workloads = json_array();
	json_t *checks = json_pack("[s]", gravest->check);
	json_t *ids = json_array();
	uint64_t count = 0;
	for (size_t i = 0; i < run->failure_count; i++) {
		const struct failure *record = &run->failures[i];
		if (!gathering->is_left[i] || (gathering->effect != EFFECT_DRIVER && !shares_cause(gravest, record)))
			continue;
		gathering->is_left[i] = false;
		count = add_saturating(count, record->count);
		json_array_append_new(ids, json_integer((json_int_t)record->id));
		sentences_add(checks, record->check);
		if (*record->workload)
			sentences_add(workloads, record->workload);
	}
	json_t *finding = json_pack("{ss sI so so ss}", "effect", effect_names[gathering->effect], "record",
				    (json_int_t)gravest->id, "records", ids, "checks", checks, "class",
				    failure_class_name(gravest->category));
	member_set_count(finding, "count", count);
	write_title(gravest, count, workloads, finding);
	member_set_text(finding, "message", gravest->message);
	member_set_text(finding, "summary", gravest->diagnosis.summary);
	advice_write(failure_advice(gravest), finding);
	return finding;
}

json_t *run_findings(const struct run *run, const char *device_id)
{
	json_t *findings = json_array();
	struct gathering gathering = { run, heap_zeroed(run->failure_count + 1, sizeof(bool)), EFFECT_FAILS };
	for (; gathering.effect < EFFECT_COUNT; gathering.effect++) {
		for (size_t i = 0; i < run->failure_count; i++)
			gathering.is_left[i] = strcmp(run->failures[i].device, device_id) == 0 &&
					       effect_of(run, &run->failures[i]) == gathering.effect;
		for (const struct failure *gravest = NULL; (gravest = find_gravest_left(&gathering));)
			json_array_append_new(findings, take_finding(&gathering, gravest));
	}
	free(gathering.is_left);
	return findings;
}
