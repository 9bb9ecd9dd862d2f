/* One worker that repeats some rounds of a saved run on one device, under the usual watch. */
#pragma once

#include "model/device.h"
#include "supervisor/device_lock.h"
#include "supervisor/loop.h"

struct rerun {
	json_t *plan; /* with the budget that the run had, since that shapes its rounds */
	const char *device_id;
	uint64_t hang_timeout_usec;
	uint64_t host_share;
	bool is_strict;
};

struct rerun_result {
	json_t *failures;           /* the records that fail a run */
	json_t *incomplete_reasons; /* sentences on what could not be repeated */
	json_t *script;             /* if an entry asked for a description */
};

/*
 * An entry has `workload`, `kind`, `round` and `tries`. With `as_script` it runs as a list of steps, of which `keep`
 * may select some, and with `describe` as well it only tells what they are.
 */
int rerun_rounds(const struct rerun *rerun, json_t *entries, struct rerun_result *result, struct error *error);
void rerun_result_clear(struct rerun_result *result);
