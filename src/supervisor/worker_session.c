#include "supervisor/worker_session.h"

#include "base/json_util.h"
#include "base/text.h"

static void take_progress(struct worker_session *session, const json_t *message)
{
	struct run_device *device = session->device;
	device->phase = phase_from_name(member_text(message, "phase"));
	device->threads = larger(device->threads, member_count(message, "threads"));
	if (member_count(message, "budget_bytes"))
		device->budget_bytes = member_count(message, "budget_bytes");
	device->covered_bytes = larger(device->covered_bytes, member_count(message, "covered_bytes"));
	device->tested_usec = session->tested_before_usec + member_count(message, "tested_usec");

	const struct measures measured = measures_from_json(json_object_get(message, "measured"));
	measures_keep_best(&device->measured, &measured);

	const json_t *added = json_object_get(message, "added");
	for (size_t i = 0; i < json_array_size(added); i++) {
		const json_t *entry = json_array_get(added, i);
		const struct counters counters = counters_read(entry);
		struct pair *pair = run_find_pair(device, member_text(entry, "name"), member_text(entry, "kind"));
		if (!pair)
			continue;
		counters_add(&pair->counters, &counters);
		session->has_verified |= counters.bytes_verified > 0;
		if (counters.rounds > 0) {
			session->has_completed_round = true;
			pair_unskip(pair);
		}
	}
}

static void take_failure(struct worker_session *session, const json_t *message)
{
	struct failure failure;
	if (failure_from_json(&failure, message) < 0)
		failure = failure_make("worker.protocol", "the worker sent a failure that cannot be read");
	recorder_failure(session->recorder, session->device, &failure);
}

/* Only the worker knows what the budget rules out. A pair that an earlier worker has tried stays on record. */
static void take_skip(struct worker_session *session, const json_t *message)
{
	struct pair *pair = run_find_pair(session->device, member_text(message, "name"), member_text(message, "kind"));
	if (!pair || !pair_is_runnable(pair))
		return;
	if (pair->counters.rounds == 0 && pair->workers_killed == 0 && pair->failures == 0 && pair->warnings == 0) {
		pair->skipped = true;
		TEXT_COPY(pair->reason, member_text(message, "reason"));
		return;
	}
	char note[SENTENCE_SIZE];
	TEXT_FORMAT(note, "a later worker left out %s on %s memory: %s", pair->workload, pair->kind,
		    member_text(message, "reason"));
	recorder_note(session->device, note);
}

bool worker_session_take_message(struct worker_session *session, const json_t *message)
{
	if (member_is(message, "type", "progress")) {
		take_progress(session, message);
	} else if (member_is(message, "type", "skip")) {
		take_skip(session, message);
	} else if (member_is(message, "type", "note")) {
		recorder_note(session->device, member_text(message, "text"));
	} else if (member_is(message, "type", "shortfall")) {
		recorder_incomplete(session->recorder, session->device, "%s", member_text(message, "text"));
	} else {
		take_failure(session, message);
		return true;
	}
	return false;
}
