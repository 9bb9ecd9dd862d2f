/* A suite for each device, with a case for each pair and one for its verdict; and a suite for the run's verdict. */
#include "base/clock.h"
#include "base/json_util.h"
#include "base/text.h"
#include "base/units.h"
#include "report/ci_formats.h"
#include "report/markup.h"
#include "report/records.h"
#include "report/saved_run.h"

enum outcome {
	OUTCOME_PASSED,
	OUTCOME_FAILURE,
	OUTCOME_ERROR,
	OUTCOME_SKIPPED,
	OUTCOME_COUNT,
};

struct tally {
	size_t of[OUTCOME_COUNT];
};

struct test_case {
	const char *class_name;
	char name[256];
	enum outcome outcome;
	const char *type;
	char message[2048];
};

static enum outcome outcome_of_verdict(const json_t *judged)
{
	if (member_is(judged, "verdict", "pass"))
		return OUTCOME_PASSED;
	return member_is(judged, "verdict", "fail") ? OUTCOME_FAILURE : OUTCOME_ERROR;
}

static enum outcome outcome_of_pair(const json_t *run, const json_t *device, const json_t *pair)
{
	if (saved_pair_failed(run, device, pair))
		return OUTCOME_FAILURE;
	if (member_count(pair, "excused") > 0)
		return OUTCOME_SKIPPED;
	if (member_is(pair, "state", "set_aside"))
		return OUTCOME_ERROR;
	return saved_pair_was_tested(pair) ? OUTCOME_PASSED : OUTCOME_SKIPPED;
}

/* A new array: one excused record for each check. */
static json_t *known_failures(const json_t *records)
{
	json_auto_t *excused = json_array();
	FOR_EACH(record, records)
		if (member_count(record, "known_issue_line"))
			json_array_append(excused, record);
	return records_summed(excused, "check");
}

/* Those that belong to no pair, such as a leak, are cases of their own. With NULL, those of no device. */
static json_t *known_failures_of_no_pair(const json_t *run, const json_t *device)
{
	json_auto_t *of_device = saved_items_of(run, "failures", device);
	json_auto_t *records = records_of_pair(of_device, NULL);
	return known_failures(records);
}

static void count_own_cases(struct tally *tally, const json_t *run, const json_t *device)
{
	json_auto_t *known = known_failures_of_no_pair(run, device);
	tally->of[outcome_of_verdict(device ? device : run)]++;
	tally->of[OUTCOME_SKIPPED] += json_array_size(known);
}

static void count_device(struct tally *tally, const json_t *run, const json_t *device)
{
	count_own_cases(tally, run, device);
	FOR_EACH(pair, json_object_get(device, "workloads"))
		tally->of[outcome_of_pair(run, device, pair)]++;
}

static void write_tally(const struct tally *tally, const json_t *timed, FILE *out)
{
	const size_t cases = tally->of[OUTCOME_PASSED] + tally->of[OUTCOME_FAILURE] + tally->of[OUTCOME_ERROR] +
			     tally->of[OUTCOME_SKIPPED];
	markup(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\"", cases,
	       tally->of[OUTCOME_FAILURE], tally->of[OUTCOME_ERROR], tally->of[OUTCOME_SKIPPED],
	       (double)member_usec(timed, "tested_seconds") / SECOND);
}

static void open_suite(const json_t *run, const char *name, const struct tally *tally, const json_t *timed, FILE *out)
{
	markup(out, "<testsuite name=\"%s\" hostname=\"%s\" timestamp=\"%s\"", name,
	       member_text(json_object_get(run, "host"), "name"), member_text(run, "started"));
	write_tally(tally, timed, out);
	fputs(">\n", out);
}

static void write_properties(const json_t *object, const char *const *keys, FILE *out)
{
	fputs("<properties>\n", out);
	for (; *keys; keys++)
		if (*member_text(object, *keys))
			markup(out, "<property name=\"%s\" value=\"%s\"/>\n", *keys, member_text(object, *keys));
	fputs("</properties>\n", out);
}

static void write_records(const json_t *records, FILE *out)
{
	FOR_EACH(record, records)
		markup(out, "%s\n", record_sentence(record).text);
}

static void write_case(const struct test_case *test, const json_t *reasons, const json_t *records, FILE *out)
{
	json_auto_t *failures = records_failures(records);
	json_auto_t *warnings = records_folded_warnings(records);
	markup(out, "<testcase classname=\"%s\" name=\"%s\">", test->class_name, test->name);
	if (test->outcome == OUTCOME_SKIPPED) {
		markup(out, "<skipped message=\"%s\"/>", test->message);
	} else if (test->outcome != OUTCOME_PASSED) {
		const char *element = test->outcome == OUTCOME_FAILURE ? "failure" : "error";
		markup(out, "<%s type=\"%s\" message=\"%s\">", element, test->type, test->message);
		for (size_t i = 0; i < json_array_size(reasons); i++)
			markup(out, "%s\n", element_text(reasons, i));
		write_records(failures, out);
		markup(out, "</%s>", element);
	}
	if (json_array_size(warnings) > 0) {
		fputs("<system-out>Warnings:\n", out);
		write_records(warnings, out);
		fputs("</system-out>", out);
	}
	fputs("</testcase>\n", out);
}

static void write_verdict(const json_t *judged, const char *class_name, const json_t *reasons, const json_t *records,
			  FILE *out)
{
	struct test_case test = { .class_name = class_name,
				  .name = "verdict",
				  .outcome = outcome_of_verdict(judged),
				  .type = member_text(judged, "verdict") };
	TEXT_COPY(test.message, member_is(judged, "verdict", "pending") ? "the run has not ended"
				: json_array_size(reasons) > 0          ? element_text(reasons, 0)
									: test.type);
	json_auto_t *own_records = records_of_pair(records, NULL);
	write_case(&test, reasons, own_records, out);
}

static void word_known_failure(struct test_case *test, const json_t *record)
{
	TEXT_COPY(test->message, "known issue");
	if (record)
		TEXT_APPEND(test->message, ": %s (%s)", member_text(record, "known_issue"),
			    member_text(record, "check"));
}

static void write_known_failures_of_no_pair(const json_t *run, const json_t *device, const char *class_name, FILE *out)
{
	json_auto_t *known = known_failures_of_no_pair(run, device);
	FOR_EACH(record, known) {
		struct test_case test = { .class_name = class_name, .outcome = OUTCOME_SKIPPED };
		TEXT_COPY(test.name, member_text(record, "check"));
		word_known_failure(&test, record);
		write_case(&test, NULL, NULL, out);
	}
}

/* What failed the pair: a failure, or else a warning that the plan does not tolerate. NULL if the run lacks it. */
static const json_t *find_cause(const json_t *run, const json_t *records)
{
	const json_t *cause = NULL;
	FOR_EACH(record, records)
		if (saved_record_fails(run, record) && (!cause || record_is_warning(cause) > record_is_warning(record)))
			cause = record;
	return cause;
}

static void write_pair(const json_t *run, const json_t *device, const json_t *pair, const char *class_name,
		       const json_t *device_records, FILE *out)
{
	json_auto_t *records = records_of_pair(device_records, pair);
	json_auto_t *known = known_failures(records);
	const json_t *first = find_cause(run, records);
	struct test_case test = { .class_name = class_name,
				  .outcome = outcome_of_pair(run, device, pair),
				  .type = first ? member_text(first, "class") : "failure" };
	TEXT_FORMAT(test.name, "%s on %s", member_text(pair, "name"), member_text(pair, "kind"));
	if (test.outcome != OUTCOME_FAILURE && member_count(pair, "excused") > 0)
		word_known_failure(&test, json_array_get(known, 0));
	else if (test.outcome != OUTCOME_FAILURE)
		TEXT_COPY(test.message,
			  *member_text(pair, "reason") ? member_text(pair, "reason") : "it never verified a round");
	else if (first)
		TEXT_COPY(test.message,
			  *record_diagnosis(first) ? record_diagnosis(first) : member_text(first, "message"));
	else
		TEXT_COPY(test.message, "it failed, after the records that the saved run holds");
	write_case(&test, NULL, records, out);
}

static void write_device(const json_t *run, const json_t *device, FILE *out)
{
	static const char *const identity[] = { "id",     "name",   "pci",    "serial", "vbios",
						"driver", "action", "advice", NULL };
	struct tally tally = { 0 };
	count_device(&tally, run, device);
	char name[512];
	TEXT_FORMAT(name, "%s: %s", saved_device_title(device).text, member_text(device, "name"));
	open_suite(run, name, &tally, device, out);
	write_properties(device, identity, out);

	json_auto_t *records = saved_items_of(run, "failures", device);
	json_auto_t *reasons = saved_reasons_of(run, device);
	TEXT_FORMAT(name, "svmsoak.%s", saved_device_title(device).text);
	write_verdict(device, name, reasons, records, out);
	write_known_failures_of_no_pair(run, device, name, out);
	FOR_EACH(pair, json_object_get(device, "workloads"))
		write_pair(run, device, pair, name, records, out);
	json_auto_t *unwatched = saved_unwatched(run, device);
	if (json_array_size(unwatched) > 0) {
		fputs("<system-out>", out);
		FOR_EACH(sentence, unwatched)
			markup(out, "Not watched: %s\n", text_of(sentence));
		fputs("</system-out>\n", out);
	}
	fputs("</testsuite>\n", out);
}

static void write_remarks(const json_t *run, FILE *out)
{
	const json_t *perhaps_fixed = json_object_get(json_object_get(run, "known_issues"), "perhaps_fixed");
	if (!member_flag(run, "check") && json_array_size(perhaps_fixed) == 0)
		return;
	fputs(member_flag(run, "check") ? "<system-out>" CHECK_ONLY : "<system-out>", out);
	FOR_EACH(line, perhaps_fixed)
		markup(out, "Perhaps fixed: line %s: %s\n", units_decimal(member_count(line, "line")).text,
		       member_text(line, "text"));
	fputs("</system-out>\n", out);
}

void report_junit(const json_t *run, FILE *out)
{
	static const char *const plan_keys[] = {
		"label", "profile", "duration", "memory", "seed", "known_issues", NULL
	};
	const json_t *devices = json_object_get(run, "devices");
	struct tally own = { 0 };
	count_own_cases(&own, run, NULL);
	struct tally all = own;
	FOR_EACH(device, devices)
		count_device(&all, run, device);

	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"svmsoak\"", out);
	write_tally(&all, run, out);
	fputs(">\n", out);
	json_auto_t *records = saved_items_of(run, "failures", NULL);
	open_suite(run, "run", &own, NULL, out);
	write_properties(json_object_get(run, "plan"), plan_keys, out);
	write_verdict(run, "svmsoak.run", json_object_get(run, "reasons"), records, out);
	write_known_failures_of_no_pair(run, NULL, "svmsoak.run", out);
	write_remarks(run, out);
	fputs("</testsuite>\n", out);
	FOR_EACH(device, devices)
		write_device(run, device, out);
	fputs("</testsuites>\n", out);
}
