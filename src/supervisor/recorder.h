/* All that happens to a run goes through here, into the run, the log and the store. */
#pragma once

#include "model/run.h"
#include "store/store.h"
#include "supervisor/loop.h"

struct recorder {
	sd_event *loop;
	struct store *store;
	struct run *run;
	json_t *unsaved; /* the ids of the failure records that have changed */
	sd_event_source *timer;
	sd_event_source *urgent_save;
	struct error store_error; /* why the last save failed, if it did */
	uint64_t revision;        /* rises with each save, and so with each change of state or verdict */
};

/* Takes the run, gives it its id and stores it. The recorder must be clear, and is so again on error. */
int recorder_begin(struct recorder *recorder, struct run *run, struct error *error);
/* Takes a run that has been stored before. */
void recorder_adopt(struct recorder *recorder, struct run *run);
/* Once a save has failed the run cannot pass, and the recorder keeps trying. */
int recorder_save(struct recorder *recorder);
/* Saves if a failure record has changed. This comes before the run is shown to anyone. */
void recorder_flush(struct recorder *recorder);
void recorder_end(struct recorder *recorder);
void recorder_clear(struct recorder *recorder);

/* `device` is NULL for what concerns the run as a whole. Returns whether a known issue excuses the failure. */
bool recorder_failure(struct recorder *recorder, const struct run_device *device, const struct failure *failure);
/* Rules out a pass, and says why. `action` is what the operator should do about the device. */
void recorder_incomplete_action(struct recorder *recorder, struct run_device *device, enum action action,
				const char *format, ...) PRINTF_LIKE(4);
#define recorder_incomplete(recorder, device, ...)                                                                     \
	recorder_incomplete_action(recorder, device, ACTION_NONE, __VA_ARGS__)
void recorder_note(struct run_device *device, const char *text);

static inline bool recorder_is_failing(const struct recorder *recorder)
{
	return *recorder->store_error.message;
}
