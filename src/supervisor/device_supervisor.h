/* Tests one device for one run: starts its worker, records what that reports, and replaces it when it dies. */
#pragma once

#include "supervisor/child.h"
#include "supervisor/device_lock.h"
#include "supervisor/health_monitor.h"
#include "supervisor/peer_link.h"
#include "supervisor/worker_session.h"

/* What the deaths of workers have cost. */
struct death_cost {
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
	struct peer_link link;

	bool done;
	bool stopping;
	bool suspending;     /* it is stopping, and a later daemon will go on */
	bool awaits_sensors; /* the first reading tells old errors from new, so no worker starts before it */
	struct health_monitor monitor;
	struct device_lock lock;
	sd_event_source *back_off;
	uint64_t began;        /* moved on by each pause */
	uint64_t paused_since; /* or 0 */
	uint64_t tested_at_start_usec;
	struct death_cost blamed_deaths; /* blamed on a pair */
	struct death_cost known_deaths;  /* blamed on a pair, and excused */
	struct death_cost other_deaths;
	const struct pair *blamed_before; /* for the last death, or NULL */
	uint32_t quick_deaths;            /* in a row */
	uint32_t fruitless_deaths;        /* in a row, of workers that completed no round */

	/* Of the present worker. */
	struct child *child;
	struct worker_session session;
	bool has_lost_peer; /* so it has been told to stop, and another will follow */
};

/* After each of these four the device may be done at once, without a call of `changed`. */
void device_supervisor_start(struct device_supervisor *supervisor, const json_t *inventory);
/* Does what had to wait for the sensors or for other devices. Call it whenever any device has changed. */
void device_supervisor_advance(struct device_supervisor *supervisor);
void device_supervisor_stop(struct device_supervisor *supervisor);
void device_supervisor_suspend(struct device_supervisor *supervisor);

/* Pauses the worker while the run is paused or the card cools. Call it when run->paused has changed. */
void device_supervisor_update_pause(struct device_supervisor *supervisor);
