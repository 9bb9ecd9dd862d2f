/* All that happens to a run goes through here, into the run, the log and the store. */
#pragma once

#include "model/run.h"
#include "store/store.h"
#include "supervisor/loop.h"

struct recorder {
	sd_event *loop;
	struct store *store;
	struct run *run;
	json_t *unsaved; /* failure records, by id */
	sd_event_source *timer;
	sd_event_source *at_once;
	bool store_is_failing;
};

/* Takes the run, gives it its id and stores it. The recorder must be clear, and is so again on error. */
int recorder_begin(struct recorder *recorder, struct run *run, struct error *error);
/* Ends the run and stores it. If that fails the run cannot pass, and the recorder keeps trying. */
void recorder_end(struct recorder *recorder);
void recorder_clear(struct recorder *recorder);

/* `device` is NULL for what concerns the run as a whole. */
void recorder_failure(struct recorder *recorder, const struct run_device *device, const struct failure *failure);
void recorder_shortfall(struct recorder *recorder, struct run_device *device, const char *format, ...) PRINTF_LIKE(3);
void recorder_note(struct run_device *device, const char *text);

/* Ends the runs that an earlier daemon left running when it died. */
int recorder_close_abandoned_runs(struct store *store, struct error *error);
