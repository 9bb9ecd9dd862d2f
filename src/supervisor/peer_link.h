/*
 * Decides which other devices a worker may use for `peer`, and what that asks of them. A device stays locked and
 * watched for as long as another's worker may use it, and such a worker pauses while it cools.
 */
#pragma once

#include "model/peers.h"
#include "supervisor/health_monitor.h"

enum peer_state {
	PEER_ABSENT,   /* the run does not hold it */
	PEER_TESTING,  /* it has a worker, or will have one */
	PEER_WAITING,  /* its own test is over */
	PEER_GIVEN_UP, /* it must get no more load */
};

/* One for each device of a run. The owner sets the first four members. */
struct peer_link {
	struct peer_link *next; /* in a ring */
	const struct run_device *device;
	struct health_monitor *monitor;
	enum peer_state state;

	/* Of the present worker. */
	struct peer_link *links[MAX_PEERS];
	struct peers peers;
};

/* For a new worker: the next few in the ring that it can use. */
void peer_link_choose(struct peer_link *link);
void peer_link_forget(struct peer_link *link);

/* A first reading tells old errors from new, so each device that a worker would load must have had it. */
bool peer_link_awaits_sensors(const struct peer_link *link);
bool peer_link_wants_pause(const struct peer_link *link);
/* One of the present worker's peers that has been given up, or NULL. */
const struct device *peer_link_lost_peer(const struct peer_link *link);
/* Whether another device's worker uses it, or is still to. */
bool peer_link_is_needed(const struct peer_link *link);

/* Tells the peers' monitors when the worker has been loading them. */
void peer_link_take_progress(const struct peer_link *link, const struct progress_message *progress);
