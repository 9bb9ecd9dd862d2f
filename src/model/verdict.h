/* A pass is never the absence of bad news: it needs evidence that the whole plan was tested. */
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

/* Both add their sentences to `reasons`, which may be NULL. */
enum verdict verdict_of_run(const struct run *run, json_t *reasons);
enum verdict verdict_of_device(const struct run *run, const struct run_device *device, json_t *reasons);

/* Ends a stored run that its daemon left unfinished. It cannot pass: what it wrote last was never verified. */
void verdict_close_abandoned(json_t *run, const char *ended, const char *reason);

const char *verdict_name(enum verdict verdict);
/* Of a verdict's name. Whatever is not known to be a pass or a failure is incomplete. */
enum exit_status verdict_exit_status(const char *verdict);
