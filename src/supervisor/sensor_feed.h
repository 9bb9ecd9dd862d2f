/* Keeps a child reading one device's sensors, and replaces it when it hangs or dies. */
#pragma once

#include "base/clock.h"
#include "model/run.h"
#include "supervisor/child.h"

#define SENSORS_TIMEOUT (10 * SECOND)

struct sensor_feed {
	/* The owner sets these. */
	sd_event *loop;
	struct run_device *device;
	void (*message)(void *owner, const struct message *message);
	void (*gap)(void *owner, const char *sentence); /* the sensors hung, or gave no last reading */
	void (*child_gone)(void *owner);
	void *owner;

	struct child *child;
	sd_event_source *back_off;
	pid_t worker; /* whose use of memory is read too; or 0 */
	uint32_t restarts;
	bool is_closing;
	bool deserves_retry; /* the child was killed before it gave the last reading */
	bool has_retried;
};

void sensor_feed_start(struct sensor_feed *feed);
void sensor_feed_follow(struct sensor_feed *feed, pid_t worker);
/* Asks for the last kernel messages and a last reading. It may be closed at once, without a call of `child_gone`. */
void sensor_feed_close(struct sensor_feed *feed);

static inline bool sensor_feed_is_closed(const struct sensor_feed *feed)
{
	return feed->is_closing && !feed->child;
}
