/* Finds and locks the other devices that a failing round of `peer` had in its context. */
#pragma once

#include "model/peers.h"
#include "supervisor/device_lock.h"

/* Starts as zero. */
struct replay_peers {
	struct peers peers;
	struct device_lock locks[MAX_PEERS];
	json_t *ids; /* for the assignment; NULL if there are none */
};

/*
 * Takes the peers of the first of the device's records that has any. If one is not to be had it takes none, and adds a
 * sentence to `reasons`: rounds of other workloads can still be repeated.
 */
void replay_peers_take(struct replay_peers *taken, const json_t *records, const struct device *own,
		       const json_t *inventory, json_t *reasons);
/* Names the devices in those of a replay's records that are of `peer`, as a run does. */
void replay_peers_name_in(const struct replay_peers *taken, const struct device *own, json_t *records);
void replay_peers_release(struct replay_peers *taken);
