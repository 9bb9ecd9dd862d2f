#include "supervisor/peer_link.h"

#include <string.h>

#include "base/clock.h"

#define DISTURBANCE_LASTS SECOND

static bool runs_peer(const struct peer_link *link)
{
	const struct run_device *device = link->device;
	if (link->state != PEER_TESTING ||
	    !plan_asks_for_driver_workload(&link->monitor->recorder->run->plan, PEER_WORKLOAD))
		return false;
	for (const struct pair *pair = device->pairs; pair < device->pairs + device->pair_count; pair++)
		if (strcmp(pair->workload, PEER_WORKLOAD) == 0 && pair_is_runnable(pair))
			return true;
	return false;
}

static bool is_fit(const struct peer_link *link)
{
	return (link->state == PEER_TESTING || link->state == PEER_WAITING) &&
	       !health_monitor_wants_stop(link->monitor);
}

static bool may_use(const struct peer_link *user, const struct peer_link *used)
{
	return is_fit(used) && peers_can_share_context(&user->device->device, &used->device->device) && runs_peer(user);
}

static bool uses(const struct peer_link *user, const struct peer_link *used)
{
	for (size_t i = 0; i < user->peers.count; i++)
		if (user->links[i] == used)
			return true;
	return false;
}

void peer_link_choose(struct peer_link *link)
{
	peer_link_forget(link);
	for (struct peer_link *other = link->next; other != link && link->peers.count < MAX_PEERS; other = other->next)
		if (may_use(link, other)) {
			other->monitor->rating.has_guests = true;
			link->links[link->peers.count] = other;
			link->peers.devices[link->peers.count++] = other->device->device;
		}
}

void peer_link_forget(struct peer_link *link)
{
	link->peers.count = 0;
}

bool peer_link_awaits_sensors(const struct peer_link *link)
{
	for (const struct peer_link *other = link->next; other != link; other = other->next)
		if (may_use(link, other) && !other->monitor->is_ready)
			return true;
	return false;
}

bool peer_link_wants_pause(const struct peer_link *link)
{
	for (size_t i = 0; i < link->peers.count; i++)
		if (health_monitor_wants_pause(link->links[i]->monitor))
			return true;
	return false;
}

const struct device *peer_link_lost_peer(const struct peer_link *link)
{
	for (size_t i = 0; i < link->peers.count; i++)
		if (!is_fit(link->links[i]))
			return &link->peers.devices[i];
	return NULL;
}

bool peer_link_is_needed(const struct peer_link *link)
{
	for (const struct peer_link *other = link->next; other != link; other = other->next)
		if (uses(other, link) || may_use(other, link))
			return true;
	return false;
}

void peer_link_take_progress(const struct peer_link *link, const struct progress_message *progress)
{
	for (const struct pair_progress *added = progress->added; added < progress->added + progress->added_count;
	     added++)
		for (size_t i = 0; i < link->peers.count && strcmp(added->workload, PEER_WORKLOAD) == 0; i++)
			link->links[i]->monitor->disturbed_until = clock_usec() + DISTURBANCE_LASTS;
}
