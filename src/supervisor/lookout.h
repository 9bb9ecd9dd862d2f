/* Puts a device's readings and rates before the judges, and takes down in the run what they find. */
#pragma once

#include "model/governor.h"
#include "model/leak.h"
#include "model/slowdown.h"
#include "supervisor/recorder.h"
#include "supervisor/sensor_feed.h"

struct lookout {
	/* The owner sets these. */
	struct recorder *recorder;
	struct run_device *device;
	void (*changed)(void *owner); /* there may be a new record, or a new answer to a question below */
	void *owner;

	struct sensor_feed feed;
	sd_event_source *silence; /* fires while no readings come */
	struct governor governor;
	struct slowdown_watch *rates;
	bool is_ready;        /* the counts before the load are known, or are not to be had */
	bool has_seen_load;   /* so a first reading is no sure baseline any more */
	bool is_another_card; /* than the run began with */

	/* Of the present worker. */
	struct leak_watch leaks;
	uint64_t worker_tested_usec;
};

/* None of these calls `changed`. */
void lookout_start(struct lookout *lookout);
/* 0 when the worker has ended. */
void lookout_follow_worker(struct lookout *lookout, pid_t worker);
/* A worker's `progress` message, after the run has taken it. Returns whether a record was made. */
bool lookout_take_progress(struct lookout *lookout, const json_t *progress);
/* An error in the last moment counts too, so the device is done only when the lookout is closed. */
void lookout_close(struct lookout *lookout);
/* It must be closed, or never have started. */
void lookout_clear(struct lookout *lookout);

static inline bool lookout_wants_pause(const struct lookout *lookout)
{
	return lookout->governor.is_cooling;
}

static inline bool lookout_wants_stop(const struct lookout *lookout)
{
	return lookout->governor.has_given_up || lookout->is_another_card;
}

static inline bool lookout_is_closed(const struct lookout *lookout)
{
	return sensor_feed_is_closed(&lookout->feed);
}
