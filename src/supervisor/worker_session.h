/* Records one worker's messages in the run. */
#pragma once

#include "protocol/message.h"
#include "supervisor/recorder.h"

struct worker_session {
	struct recorder *recorder;
	struct run_device *device;
	uint64_t tested_before_usec;   /* by earlier workers */
	bool runs_only_untested_pairs; /* the run has failed and its time is up */
	bool has_verified;
	bool has_completed_round;
	const struct pair *blamed; /* for its end, or NULL */
};

/* Returns whether a failure was recorded. */
bool worker_session_take_message(struct worker_session *session, const struct message *message);
