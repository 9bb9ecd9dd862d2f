/* Looks after one device for one run: starts its worker, takes down what it says, and replaces it when it dies. */
#pragma once

#include "supervisor/child.h"
#include "supervisor/device_lock.h"
#include "supervisor/health_monitor.h"
#include "supervisor/worker_session.h"

/* What the deaths of workers have cost. */
struct toll {
	uint32_t deaths;
	uint64_t downtime_usec;
};

struct device_supervisor {
	/* The owner sets these. */
	struct recorder *recorder;
	struct run_device *device;
	uint64_t host_share;
	void (*changed)(void *owner); /* a failure may have been recorded, or the device be done */
	void *owner;

	bool done;
	bool stopping;
	bool suspending;     /* it is stopping, and a later daemon will go on */
	bool awaits_sensors; /* their first counts tell old errors from new, so no worker starts before */
	struct health_monitor monitor;
	struct device_lock lock;
	sd_event_source *back_off;
	uint64_t began;        /* moved on by each pause */
	uint64_t paused_since; /* or 0 */
	uint64_t tested_at_start_usec;
	struct toll of_pairs; /* that were blamed */
	struct toll of_others;
	const struct pair *blamed_before; /* for the last death, or NULL */
	uint32_t quick_deaths;            /* in a row */
	uint32_t barren_deaths;           /* in a row, of workers that completed no round */

	/* Of the present worker. */
	struct child *child;
	struct worker_session session;
};

/* After each of these three the device may be done at once, without a call of `changed`. */
void device_supervisor_start(struct device_supervisor *supervisor, const json_t *inventory);
void device_supervisor_stop(struct device_supervisor *supervisor);
void device_supervisor_suspend(struct device_supervisor *supervisor);

/* The load rests while the run is paused, and while the card cools. Call it when the former has changed. */
void device_supervisor_update_pause(struct device_supervisor *supervisor);
