/* Records one worker's messages in the run. */
#pragma once

#include "protocol/message.h"
#include "supervisor/recorder.h"

struct worker_session {
	struct recorder *recorder;
	struct run_device *device;
	uint64_t tested_before_usec;   /* by earlier workers */
	bool runs_only_untested_pairs; /* the time is up, and there has been a failure, if only a known one */
	size_t pairs_in_need;          /* of a round, when it began */
	bool has_verified;
	bool has_completed_round;
	bool has_known_failure;    /* after which the worker gives each pair only one try */
	bool has_known_breakdown;  /* so its death is excused */
	const struct pair *blamed; /* for its end, or NULL */
};

void worker_session_take_failure(struct worker_session *session, const struct failure *failure);
/* Returns whether a failure was recorded. */
bool worker_session_take_message(struct worker_session *session, const struct message *message);
