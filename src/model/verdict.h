/* Derives the verdict of a run. A pass takes more than no failure: the whole plan must have been tested. */
#pragma once

#include "model/run.h"

/* From best to worst. */
enum verdict {
	VERDICT_PASS,
	VERDICT_PENDING,
	VERDICT_INCOMPLETE,
	VERDICT_FAIL,
};

enum exit_status {
	STATUS_PASS = 0,
	STATUS_FAIL = 1,
	STATUS_USAGE = 2,
	STATUS_INCOMPLETE = 3,
};

/* Adds the reasons against a pass to the array `sentences`, which may be NULL. The decisive one comes first. */
enum verdict verdict_of_run(const struct run *run, json_t *sentences);
enum verdict verdict_of_device(const struct run *run, const struct run_device *device);
/* For a device with that verdict, or with the id "" for what belongs to no device. */
struct advice verdict_advice(const struct run *run, const char *device_id, enum verdict verdict,
			     enum action incomplete_action);

/* Ends a stored run that its daemon left unfinished. It cannot pass: what it wrote last was never verified. */
void verdict_close_abandoned(json_t *run, const char *ended, const char *reason);

const char *verdict_name(enum verdict verdict);
/* Of the JSON of a run or a device. */
enum verdict verdict_read(const json_t *judged);
/* Of a verdict's name. Whatever is not known to be a pass or a failure is incomplete. */
enum exit_status verdict_exit_status(const char *verdict);
