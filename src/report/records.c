#include "report/records.h"

#include <inttypes.h>

#include "base/json_util.h"
#include "base/text.h"

bool record_is_warning(const json_t *record)
{
	return member_is(record, "severity", "warning");
}

const char *record_diagnosis(const json_t *record)
{
	return member_text(json_object_get(record, "diagnosis"), "summary");
}

struct record_words record_place(const json_t *record)
{
	struct record_words place = { "" };
	TEXT_COPY(place.text, member_text(record, "workload"));
	if (*member_text(record, "kind"))
		TEXT_APPEND(place.text, " on %s", member_text(record, "kind"));
	static const char *const counts[] = { "round", "block" };
	for (size_t i = 0; i < COUNT_OF(counts); i++)
		if (json_object_get(record, counts[i]))
			TEXT_APPEND(place.text, "%s%s %" PRIu64, *place.text ? ", " : "", counts[i],
				    member_count(record, counts[i]));
	if (*member_text(record, "offset"))
		TEXT_APPEND(place.text, "%soffset %s", *place.text ? ", " : "", member_text(record, "offset"));
	return place;
}

struct record_words record_place_and_repeats(const json_t *record)
{
	const struct record_words place = record_place(record);
	struct record_words words;
	TEXT_FORMAT(words.text, "%s%s", *place.text ? " in " : "", place.text);
	if (member_count(record, "count") > 1)
		TEXT_APPEND(words.text, ", and %" PRIu64 " more of this check", member_count(record, "count") - 1);
	return words;
}

struct record_words record_sentence(const json_t *record)
{
	struct record_words sentence;
	TEXT_FORMAT(sentence.text, "%s %s (%s)%s: %s", member_text(record, "time"), member_text(record, "class"),
		    member_text(record, "check"), record_place_and_repeats(record).text,
		    member_text(record, "message"));
	if (*record_diagnosis(record))
		TEXT_APPEND(sentence.text, ". Diagnosis: %s", record_diagnosis(record));
	if (*member_text(record, "known_issue"))
		TEXT_APPEND(sentence.text, ". Known issue: %s", member_text(record, "known_issue"));
	if (*member_text(record, "advice"))
		TEXT_APPEND(sentence.text, ". %s", member_text(record, "advice"));
	return sentence;
}

json_t *records_failures(const json_t *records)
{
	json_t *failures = json_array();
	FOR_EACH(record, records)
		if (!record_is_warning(record))
			json_array_append(failures, record);
	return failures;
}

json_t *records_summed(const json_t *records, const char *key)
{
	json_auto_t *firsts = json_object();
	json_t *sums = json_array();
	FOR_EACH(record, records) {
		char name[512];
		TEXT_FORMAT(name, "%s %s %s %d", member_text(record, "device"), member_text(record, "severity"),
			    member_text(record, key), member_count(record, "known_issue_line") > 0);
		json_t *first = json_object_get(firsts, name);
		if (first) {
			member_set_count(first, "count", member_count(first, "count") + member_count(record, "count"));
		} else {
			first = json_copy(record);
			json_object_set(firsts, name, first);
			json_array_append_new(sums, first);
		}
	}
	return sums;
}

json_t *records_folded_warnings(const json_t *records)
{
	json_auto_t *warnings = elements_with(records, "severity", "warning");
	json_auto_t *sums = records_summed(warnings, "check");
	json_auto_t *of_conformance = json_array();
	json_t *ordered = json_array();
	FOR_EACH(record, sums)
		json_array_append(member_is(record, "class", "conformance") ? of_conformance : ordered, record);
	json_array_extend(ordered, of_conformance);
	return ordered;
}

json_t *records_of_pair(const json_t *records, const json_t *pair)
{
	json_auto_t *of_workload = elements_with(records, "workload", member_text(pair, "name"));
	return elements_with(of_workload, "kind", member_text(pair, "kind"));
}
