#include "model/reason.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"

static json_t *word_records(const struct failure *record, uint64_t count)
{
	const char *noun = failure_class_noun(record->category, count);
	const char *why = failure_is_warning(record) ? ", and the plan is strict" : "";
	if (*record->workload)
		return json_sprintf("%" PRIu64 " %s in %s%s", count, noun, failure_place(record).text, why);
	return json_sprintf("%" PRIu64 " %s%s: %s", count, noun, why, record->message);
}

static json_t *word_untested_pairs(const struct run_device *device)
{
	char list[SENTENCE_SIZE / 2] = "";
	for (const struct pair *pair = device->pairs; pair < device->pairs + device->pair_count; pair++)
		if (!pair->skipped && !pair_was_tested(pair))
			TEXT_APPEND(list, "%s%s on %s", *list ? ", " : "", pair->workload, pair->kind);
	return json_sprintf("these never completed a round: %s", list);
}

static json_t *word(const struct reason *reason)
{
	switch (reason->kind) {
	case REASON_RECORDS:
		return word_records(reason->record, reason->actual);
	case REASON_WORKLOAD_UNMET:
	case REASON_KIND_UNMET:
		return json_sprintf("the %s %s was asked for and cannot run: %s",
				    reason->kind == REASON_KIND_UNMET ? "kind" : "workload", reason->name,
				    reason->text);
	case REASON_TOO_SHORT:
		return json_sprintf("it was tested for %s of the %s asked", units_duration(reason->actual).text,
				    units_exact_duration(reason->wanted).text);
	case REASON_TOO_FEW_DEVICES:
		return json_sprintf("found %" PRIu64 " of the %" PRIu64 " devices expected", reason->actual,
				    reason->wanted);
	case REASON_UNTESTED_PAIRS:
		return word_untested_pairs(reason->device);
	case REASON_NOTHING_TESTED:
		return json_string("nothing was tested");
	case REASON_UNVERIFIED:
		return json_string("the data written last was not verified");
	case REASON_NO_SVM:
		return json_string(
			"it has no SVM, so only plain buffers were tested; set kinds to buffer to accept that");
	case REASON_NO_DEVICE:
		return json_string("no device was tested");
	case REASON_REPORTED:
		break;
	}
	return json_string(reason->text);
}

json_t *reason_sentence(const struct reason *reason)
{
	json_auto_t *words = word(reason);
	char text[SENTENCE_SIZE];
	TEXT_COPY(text, json_string_value(words));
	return reason->device ? json_sprintf("%s: %s", device_title(&reason->device->device).text, text)
			      : json_string(text);
}
