/* Runs a plan: lists the devices, gives each a tender, and ends the run when they are done. */
#pragma once

#include "supervisor/question.h"
#include "supervisor/recorder.h"

struct tender;

struct supervisor {
	struct recorder recorder; /* its run is the newest, active or ended, or NULL */
	struct question listing;  /* its answer is the newest inventory, or NULL */
	struct tender *tenders;
	bool stopping;
	/* The devices have been listed, or the run has ended. */
	void (*changed)(void *owner);
	void *owner;
};

void supervisor_init(struct supervisor *supervisor, sd_event *loop, struct store *store, void (*changed)(void *owner),
		     void *owner);
/* No run may be active. */
void supervisor_clear(struct supervisor *supervisor);

/* Refreshes the inventory without a run. */
int supervisor_list_devices(struct supervisor *supervisor, uint64_t timeout_usec, struct error *error);
int supervisor_start_run(struct supervisor *supervisor, const struct plan *plan, struct error *error);
/* The workers verify what they have written, and then the run ends. */
void supervisor_stop_run(struct supervisor *supervisor);

static inline bool supervisor_is_running(const struct supervisor *supervisor)
{
	return supervisor->recorder.run && !supervisor->recorder.run->has_ended;
}
