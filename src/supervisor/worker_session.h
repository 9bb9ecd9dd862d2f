/* Records one worker's messages in the run. */
#pragma once

#include "model/peers.h"
#include "protocol/message.h"
#include "supervisor/recorder.h"

struct worker_session {
	struct recorder *recorder;
	struct run_device *device;
	const struct peers *peers;
	uint64_t tested_before_usec;   /* by earlier workers */
	bool runs_only_untested_pairs; /* the run has failed and its time is up */
	bool is_in_overtime;           /* the time was up when it began */
	size_t sound_pairs;            /* then: those that could run and had no known failure */
	bool has_verified;
	bool has_completed_round;
	bool has_known_failure;    /* after which the worker gives each pair only one try */
	bool has_known_breakdown;  /* so its death is excused */
	const struct pair *blamed; /* for its end, or NULL */
};

void worker_session_take_failure(struct worker_session *session, const struct failure *failure);
/* Returns whether a failure was recorded. */
bool worker_session_take_message(struct worker_session *session, const struct message *message);
