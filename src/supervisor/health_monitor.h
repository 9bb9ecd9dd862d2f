/* Passes a device's readings, kernel messages and rates to the checks in src/health, and records what they find. */
#pragma once

#include "health/error_counts.h"
#include "health/kernel_message.h"
#include "health/leak.h"
#include "health/rating.h"
#include "health/slowdown.h"
#include "health/thermal_limit.h"
#include "supervisor/recorder.h"
#include "supervisor/sensor_feed.h"

struct health_monitor {
	/* The owner sets these. */
	struct recorder *recorder;
	struct run_device *device;
	void (*changed)(void *owner); /* there may be a new record, or a new answer to a question below */
	void *owner;

	struct sensor_feed feed;
	sd_event_source *silence; /* fires while no readings come */
	struct error_tracker errors;
	struct kernel_judge kernel;
	struct rating_judge rating;
	struct thermal_limit thermal;
	uint32_t readings_without_temperature; /* in a row */
	struct slowdown_detector *rates;
	bool is_ready;            /* the load may begin: the first reading has come, or will not */
	bool has_seen_load;       /* errors in a first reading may then be this run's */
	uint64_t disturbed_until; /* by `peer` in another device's worker, so rates tell nothing */
	bool is_another_card;     /* the serial number has changed since the run began */

	/* Of the present worker. */
	struct leak_detector leaks;
	uint64_t worker_tested_usec;
	bool resident_is_growing;
	enum rating_load load; /* the heaviest since the latest reading */
};

/* None of these calls `changed`. */
void health_monitor_start(struct health_monitor *monitor);
/* 0 when the worker has ended. */
void health_monitor_follow_worker(struct health_monitor *monitor, pid_t worker);
/* A worker's `progress` message, after the run has taken it. Returns whether a record was made. */
bool health_monitor_take_progress(struct health_monitor *monitor, const struct progress_message *progress);
/* An error in the last moment counts too, so the device is done only when the health monitor is closed. */
void health_monitor_close(struct health_monitor *monitor);
/* It must be closed, or never have started. */
void health_monitor_clear(struct health_monitor *monitor);

/* Records the inventory's missing cards against the run, since they are no fault of the cards that are tested. */
void health_report_missing_cards(struct recorder *recorder, const json_t *inventory);

static inline bool health_monitor_wants_pause(const struct health_monitor *monitor)
{
	return monitor->thermal.is_cooling;
}

static inline bool health_monitor_wants_stop(const struct health_monitor *monitor)
{
	return monitor->thermal.has_given_up || monitor->is_another_card;
}

static inline bool health_monitor_is_closed(const struct health_monitor *monitor)
{
	return sensor_feed_is_closed(&monitor->feed);
}
