/* Starts one worker to repeat some rounds of a saved run, and collects its results. */
#pragma once

#include "base/error.h"
#include "protocol/message.h"

struct replay_setup {
	struct assignment assignment;
	const struct run_device *device; /* which known issues are matched against */
};

struct replay_worker_result {
	json_t *failures;           /* the records that fail a run */
	json_t *incomplete_reasons; /* sentences on what could not be repeated */
	json_t *script;             /* `steps` and `c`, if a round was to be described */
	uint64_t step_count;
};

int replay_worker_rounds(const struct replay_setup *setup, struct replay_round *rounds, size_t count,
			 struct replay_worker_result *result, struct error *error);
void replay_worker_result_clear(struct replay_worker_result *result);
