/* Starts one worker to repeat some rounds of a saved run, and collects its results. */
#pragma once

#include "base/error.h"
#include "protocol/message.h"

struct rerun_result {
	json_t *failures;           /* the records that fail a run */
	json_t *incomplete_reasons; /* sentences on what could not be repeated */
	json_t *script;             /* `steps` and `c`, if a round was to be described */
	uint64_t step_count;
};

int rerun_rounds(const struct assignment *assignment, struct replay_round *rounds, size_t count,
		 struct rerun_result *result, struct error *error);
void rerun_result_clear(struct rerun_result *result);
