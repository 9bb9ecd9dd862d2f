#include "model/reason.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"

static json_t *word_records(const struct plan *plan, const struct reason *reason)
{
	const struct failure *record = reason->record;
	const char *why = plan->strict ? ", and the plan is strict" : ", and fail_on names that class";
	const char *detail =
		reason->is_decisive && *record->diagnosis.summary ? record->diagnosis.summary : record->message;
	const struct failure_place place = failure_place(record);
	const bool has_detail = reason->is_decisive || !*record->workload;
	return json_sprintf("%" PRIu64 " %s%s%s%s%s%s", reason->actual,
			    failure_class_noun(record->category, reason->actual), *record->workload ? " in " : "",
			    *record->workload ? place.text : "", failure_is_warning(record) ? why : "",
			    has_detail ? ": " : "", has_detail ? detail : "");
}

static json_t *word_untested_pairs(const struct run_device *device)
{
	char list[SENTENCE_SIZE / 2] = "";
	for (const struct pair *pair = device->pairs; pair < device->pairs + device->pair_count; pair++)
		if (pair_is_missed(pair))
			TEXT_APPEND(list, "%s%s on %s", *list ? ", " : "", pair->workload, pair->kind);
	return json_sprintf("these never completed a round: %s", list);
}

static json_t *word(const struct plan *plan, const struct reason *reason)
{
	switch (reason->kind) {
	case REASON_RECORDS:
		return word_records(plan, reason);
	case REASON_WORKLOAD_UNMET:
	case REASON_KIND_UNMET:
		return json_sprintf("the %s %s was asked for and cannot run: %s",
				    reason->kind == REASON_KIND_UNMET ? "kind" : "workload", reason->name,
				    reason->text);
	case REASON_NEVER_MET:
		return json_sprintf(
			"the workload %s was asked for and tested nothing: the two sides of its races never met",
			reason->name);
	case REASON_TOO_SHORT:
		return json_sprintf("it was tested for %s of the %s asked", units_duration(reason->actual).text,
				    units_exact_duration(reason->wanted).text);
	case REASON_TOO_FEW_DEVICES:
		return json_sprintf("found %" PRIu64 " of the %" PRIu64 " devices expected", reason->actual,
				    reason->wanted);
	case REASON_UNMEASURED:
		return json_sprintf("the limit %s could not be checked, as this run did not measure that",
				    reason->name);
	case REASON_NO_LIMITS:
		return json_sprintf("there are no limits for [%s] in %s", reason->device->device.name,
				    plan->limits_file);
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

json_t *reason_sentence(const struct plan *plan, const struct reason *reason)
{
	json_auto_t *words = word(plan, reason);
	char text[2 * SENTENCE_SIZE];
	TEXT_COPY(text, json_string_value(words));
	if (!reason->device)
		return json_string(text);
	const char *serial = reason->device->identity.serial;
	const char *pci = reason->device->device.pci;
	if (reason->is_decisive && (*serial || *pci))
		TEXT_APPEND(text, " (%s%s%s%s%s)", *serial ? "serial " : "", serial, *serial && *pci ? ", " : "",
			    *pci ? "PCI " : "", pci);
	return json_sprintf("%s: %s", device_title(&reason->device->device).text, text);
}
