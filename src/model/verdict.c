#include "model/verdict.h"

#include <inttypes.h>

#include "base/json_util.h"
#include "base/text.h"
#include "base/units.h"

/* Gathers the sentences against a pass, for one device or for the run as a whole. */
struct objections {
	char subject[40];
	json_t *reasons;
	uint32_t count;
};

static void PRINTF_LIKE(2) object(struct objections *objections, const char *format, ...)
{
	objections->count++;
	if (!objections->reasons)
		return;
	char text[SENTENCE_SIZE];
	va_list arguments;
	va_start(arguments, format);
	text_vformat(text, sizeof text, format, arguments);
	va_end(arguments);
	json_array_append_new(objections->reasons, json_sprintf("%s%s", objections->subject, text));
}

static void object_to_each(struct objections *objections, const json_t *sentences)
{
	for (size_t i = 0; i < json_array_size(sentences); i++)
		object(objections, "%s", element_text(sentences, i));
}

static void object_to_failures(struct objections *objections, const struct run *run, const char *device_id)
{
	for (size_t i = 0; i < run->group_count; i++) {
		const struct failure *record = &run->failures[run->groups[i].first];
		const bool warning = failure_is_warning(record);
		if (strcmp(record->device, device_id) != 0 || (warning && !run->plan.strict))
			continue;
		const uint64_t count = run->groups[i].count;
		const char *noun = failure_class_noun(record->category, count);
		const char *why = warning ? ", and the plan is strict" : "";
		if (*record->workload)
			object(objections, "%" PRIu64 " %s in %s%s", count, noun, failure_place(record).text, why);
		else
			object(objections, "%" PRIu64 " %s%s: %s", count, noun, why, record->message);
	}
}

/* A workload or kind that was asked for by name must run in at least one pair. */
static void object_to_unmet_names(struct objections *objections, const struct run_device *device,
				  const struct name_list *list, bool of_kinds)
{
	for (uint32_t n = 0; n < list->count; n++) {
		const char *name = list->names[n];
		const char *reason = "the device does not offer it";
		bool runs = strcmp(name, "all") == 0;
		for (size_t i = device->pair_count; i > 0; i--) {
			const struct pair *pair = &device->pairs[i - 1];
			if (strcmp(of_kinds ? pair->kind : pair->workload, name) == 0) {
				runs |= !pair->skipped;
				reason = pair->reason;
			}
		}
		if (!runs)
			object(objections, "the %s %s was asked for and cannot run: %s", of_kinds ? "kind" : "workload",
			       name, reason);
	}
}

static void object_to_missing_work(struct objections *objections, const struct plan *plan,
				   const struct run_device *device)
{
	char waiting[SENTENCE_SIZE / 2] = "";
	bool any_tested = false;
	for (size_t i = 0; i < device->pair_count; i++) {
		const struct pair *pair = &device->pairs[i];
		const bool tested = pair->counters.rounds > 0 && pair->counters.bytes_verified > 0;
		any_tested |= tested;
		if (!pair->skipped && !tested)
			TEXT_APPEND(waiting, "%s%s on %s", *waiting ? ", " : "", pair->workload, pair->kind);
	}
	if (!any_tested) {
		object(objections, "nothing was tested");
		return;
	}
	if (device->tested_usec < plan->duration_usec)
		object(objections, "it was tested for %s of the %s asked", units_duration(device->tested_usec).text,
		       units_exact_duration(plan->duration_usec).text);
	if (*waiting)
		object(objections, "these never completed a round: %s", waiting);
	if (!device->all_verified)
		object(objections, "the data written last was not verified");
	if (!device->device.has_svm && name_list_has(&plan->kinds, "all"))
		object(objections,
		       "it has no SVM, so only plain buffers were tested; set kinds to buffer to accept that");
}

static enum verdict judge(const struct run *run, bool failed, bool objected)
{
	if (failed)
		return VERDICT_FAIL;
	if (!run->has_ended)
		return VERDICT_PENDING;
	return objected ? VERDICT_INCOMPLETE : VERDICT_PASS;
}

enum verdict verdict_of_device(const struct run *run, const struct run_device *device, json_t *reasons)
{
	struct objections objections = { .reasons = reasons };
	TEXT_FORMAT(objections.subject, "%s: ", device_title(&device->device).text);

	object_to_failures(&objections, run, device->device.id);
	const bool failed = objections.count > 0;
	object_to_each(&objections, device->incomplete_reasons);
	if (run->has_ended && !failed) {
		object_to_unmet_names(&objections, device, &run->plan.workloads, false);
		object_to_unmet_names(&objections, device, &run->plan.kinds, true);
		object_to_missing_work(&objections, &run->plan, device);
	}
	return judge(run, failed, objections.count > 0 || run->store_failed);
}

enum verdict verdict_of_run(const struct run *run, json_t *reasons)
{
	struct objections objections = { .reasons = reasons };
	object_to_failures(&objections, run, "");
	const bool failed = objections.count > 0;
	object_to_each(&objections, run->incomplete_reasons);
	if (run->has_ended && run->device_count == 0 && objections.count == 0)
		object(&objections, "no device was tested");
	if (run->has_ended && run->device_count < run->plan.expect_devices)
		object(&objections, "found %zu of the %" PRIu64 " devices expected", run->device_count,
		       run->plan.expect_devices);

	enum verdict worst = judge(run, failed, objections.count > 0);
	for (size_t i = 0; i < run->device_count; i++)
		worst = larger(worst, verdict_of_device(run, &run->devices[i], reasons));
	return worst;
}

static void settle_pending(json_t *judged, enum verdict verdict)
{
	if (strcmp(member_text(judged, "verdict"), verdict_name(VERDICT_FAIL)) != 0)
		member_set_text(judged, "verdict", verdict_name(verdict));
}

void verdict_close_abandoned(json_t *run, const char *ended, const char *reason)
{
	member_set_text(run, "state", "ended");
	member_set_text(run, "ended", ended);
	settle_pending(run, member_flag(json_object_get(run, "plan"), "strict") ? VERDICT_FAIL : VERDICT_INCOMPLETE);
	sentences_add(json_object_get(run, "reasons"), reason);

	const json_t *devices = json_object_get(run, "devices");
	for (size_t i = 0; i < json_array_size(devices); i++) {
		settle_pending(json_array_get(devices, i), VERDICT_INCOMPLETE);
		member_set_text(json_array_get(devices, i), "phase", "ended");
	}
}

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = { "pass", "pending", "incomplete", "fail" };
	return names[verdict];
}

enum exit_status verdict_exit_status(const char *verdict)
{
	if (strcmp(verdict, verdict_name(VERDICT_PASS)) == 0)
		return STATUS_PASS;
	return strcmp(verdict, verdict_name(VERDICT_FAIL)) == 0 ? STATUS_FAIL : STATUS_INCOMPLETE;
}
