#include "supervisor/worker_session.h"

#include "base/text.h"

static void take_progress(struct worker_session *session, const struct progress_message *progress)
{
	struct run_device *device = session->device;
	device->phase = progress->phase;
	device->threads = larger(device->threads, progress->threads);
	if (progress->budget_bytes)
		device->budget_bytes = progress->budget_bytes;
	device->covered_bytes = larger(device->covered_bytes, progress->covered_bytes);
	device->tested_usec = session->tested_before_usec + progress->tested_usec;
	measures_keep_best(&device->measured, &progress->measured);

	for (size_t i = 0; i < progress->added_count; i++) {
		const struct pair_progress *added = &progress->added[i];
		struct pair *pair = run_find_pair(device, added->workload, added->kind);
		if (!pair)
			continue;
		counters_add(&pair->counters, &added->counters);
		/* A worker that gets nothing else done has not tested the device. */
		if (pair_is_background(pair))
			continue;
		session->has_verified |= added->counters.bytes_verified > 0;
		if (added->counters.rounds > 0) {
			session->has_completed_round = true;
			pair_unskip(pair);
		}
	}
}

/* Only the worker knows what the budget rules out. A pair that an earlier worker has tried stays on record. */
static void take_skip(struct worker_session *session, const struct pair_message *skip)
{
	struct pair *pair = run_find_pair(session->device, skip->workload, skip->kind);
	if (!pair || !pair_is_runnable(pair))
		return;
	if (pair->counters.rounds == 0 && pair->workers_killed == 0 && pair->failures == 0 && pair->warnings == 0) {
		pair->skipped = true;
		TEXT_COPY(pair->reason, skip->reason);
		return;
	}
	char note[SENTENCE_SIZE];
	TEXT_FORMAT(note, "a later worker left out %s on %s memory: %s", pair->workload, pair->kind, skip->reason);
	recorder_note(session->device, note);
}

void worker_session_take_failure(struct worker_session *session, const struct failure *failure)
{
	struct failure named = *failure;
	peers_name_in(session->peers, &session->device->device, &named);
	const bool is_excused = recorder_failure(session->recorder, session->device, &named);
	if (failure_is_warning(failure))
		return;
	session->has_known_failure |= is_excused;
	if (failure_is_breakdown(failure) || failure->category == CLASS_DEVICE_LOST)
		session->has_known_breakdown = is_excused && failure_is_breakdown(failure);
}

bool worker_session_take_message(struct worker_session *session, const struct message *message)
{
	if (message->type == MESSAGE_PROGRESS)
		take_progress(session, &message->progress);
	else if (message->type == MESSAGE_SKIP)
		take_skip(session, &message->pair);
	else if (message->type == MESSAGE_NOTE)
		recorder_note(session->device, message->text);
	else if (message->type == MESSAGE_INCOMPLETE)
		recorder_incomplete(session->recorder, session->device, "%s", message->text);
	else if (message->type == MESSAGE_HOST_TROUBLE)
		recorder_incomplete_action(session->recorder, session->device, ACTION_FIX_HOST, "%s", message->text);
	else if (message->type == MESSAGE_FAILURE)
		worker_session_take_failure(session, &message->failure);
	return message->type == MESSAGE_FAILURE;
}
