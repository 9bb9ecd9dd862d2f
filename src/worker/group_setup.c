#include "worker/group_setup.h"

#include <errno.h>

#include "base/json_util.h"
#include "sensors/card.h"
#include "worker/budget.h"

struct peer_cards {
	pthread_mutex_t lock;
	struct card cards[MAX_PEERS];
	size_t count;
};

void group_setup_find_peers(struct worker *worker, const struct target_list *list)
{
	struct device_group *group = &worker->state.groups[GROUP_OF_PEERS];
	FOR_EACH(id, worker->assignment.peers)
		for (const struct target *target = list->targets; target < list->targets + list->count; target++) {
			if (strcmp(target->device.id, text_of(id)) != 0 || *target->device.unusable ||
			    target->platform != worker->context.target->platform)
				continue;
			if (group->count == 0)
				device_group_add(group, worker->context.target);
			device_group_add(group, target);
		}
}

const char *group_setup_peer_skip_reason(const struct worker *worker, const struct workload *workload,
					 const struct memory_kind *kind)
{
	const struct device_group *group = &worker->state.groups[GROUP_OF_PEERS];
	if (group->count == 0)
		return "this run is testing no other device of its platform";
	return workload_unmet_need(workload, device_group_capabilities(group, kind))
		       ? "another device of the context lacks this memory, or cannot share it"
		       : NULL;
}

static struct maybe read_least_room(void *argument)
{
	struct peer_cards *peers = argument;
	struct maybe least = { 0 };
	pthread_mutex_lock(&peers->lock);
	for (size_t i = 0; i < peers->count; i++) {
		const struct maybe free_now = card_free_memory(&peers->cards[i]);
		const uint64_t room = subtract_or_zero(free_now.value, CARD_HEADROOM / 2);
		if (free_now.known && (!least.known || room < least.value))
			least = known(room);
	}
	pthread_mutex_unlock(&peers->lock);
	return least;
}

static bool peers_have_room(struct worker *worker, const struct device_group *group)
{
	static struct peer_cards peers = { .lock = PTHREAD_MUTEX_INITIALIZER };
	struct activity *activity = worker->queues.activity;
	activity_enter_call(activity, "the card's sensors");
	for (uint32_t i = 1; i < group->count; i++)
		card_open(&peers.cards[peers.count++], &group->members[i].target.device, "");
	activity_leave_call(activity);
	worker->state.peer_sensors = (struct card_sensors){ .card = &peers, .room = read_least_room };
	return card_has_room(&worker->state.peer_sensors, activity, PEER_CONTEXT_BYTES);
}

int group_setup_open(struct worker *worker, enum group_kind kind)
{
	struct device_group *group = &worker->state.groups[kind];
	if (group->is_open || group->skip_reason)
		return 0;
	device_state_rest(&worker->state, worker->queues.activity);
	if (kind == GROUP_OF_SUB_DEVICES && device_group_split(group, &worker->context, worker->queues.activity) < 0)
		return -EIO;
	if (kind == GROUP_OF_PEERS && !peers_have_room(worker, group)) {
		group->skip_reason = "another card has too little free memory for a second context";
		return 0;
	}
	return device_group_open(group, &worker->context, worker->queues.activity);
}

int group_setup_close(struct worker *worker)
{
	for (size_t kind = 0; kind < GROUP_KIND_COUNT; kind++)
		if (device_group_close(&worker->state.groups[kind], worker->queues.activity) < 0)
			return -EIO;
	return 0;
}
