/* Runs a plan: lists the devices, gives each a device supervisor, and ends the run when they are done. */
#pragma once

#include "supervisor/recorder.h"
#include "supervisor/worker_query.h"

struct device_supervisor;

struct supervisor {
	struct recorder recorder;      /* its run is the newest, active or ended, or NULL */
	struct worker_query listing;   /* its answer is the newest inventory, or NULL */
	sd_event_source *next_listing; /* while a resumed run waits for its devices */
	uint64_t listing_deadline;
	struct device_supervisor *device_supervisors;
	size_t device_supervisor_count;
	bool suspending;
	bool checks_only; /* the owner may set it: its runs read the sensors and apply no load */
	/* The devices have been listed, or the run has ended or been suspended. */
	void (*changed)(void *owner);
	void *owner;
};

void supervisor_init(struct supervisor *supervisor, sd_event *loop, struct store *store, void (*changed)(void *owner),
		     void *owner);
/* No run may be active. */
void supervisor_clear(struct supervisor *supervisor);

/* Refreshes the inventory without a run. */
int supervisor_list_devices(struct supervisor *supervisor, uint64_t timeout_usec, struct error *error);
/* No run may be active. -EIO if the new run, or the one before it, cannot be stored. */
int supervisor_start_run(struct supervisor *supervisor, const struct plan *plan, struct error *error);
/* Goes on with the run that an earlier daemon kept, or ends it if it must. Returns 1 if there was one. */
int supervisor_resume_run(struct supervisor *supervisor, struct error *error);
/* The workers verify what they have written, and then the run ends. */
void supervisor_stop_run(struct supervisor *supervisor);
/* As a stop, but the run is kept for a later daemon. */
void supervisor_suspend_run(struct supervisor *supervisor);
void supervisor_set_paused(struct supervisor *supervisor, bool paused);

/* Paused counts as running. */
static inline bool supervisor_is_running(const struct supervisor *supervisor)
{
	const struct run *run = supervisor->recorder.run;
	return run && !run->has_ended && !run->suspended;
}
