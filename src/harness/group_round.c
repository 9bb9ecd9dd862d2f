#include "harness/group_round.h"

#include <errno.h>

#include "base/text.h"

struct group_round group_round_enter(struct round *round, struct device_group *group)
{
	struct queues *own_queues = round->queues;
	activity_lock(own_queues->activity, &group->lock);
	/* The run may have been paused while this thread waited, perhaps since one of the cards is too hot. */
	device_state_rest(round->state, own_queues->activity);
	for (struct group_member *member = group->members; member < group->members + group->count; member++) {
		member->queues.activity = own_queues->activity;
		member->queues.nonce = own_queues->nonce;
	}
	round->queues = &group->members->queues;
	return (struct group_round){ round, group, own_queues, device_group_capabilities(group, round->kind) };
}

void group_round_leave(const struct group_round *shared)
{
	/* The next holder of the group may be waiting for the pool. */
	round_reserve(shared->round, 0);
	shared->round->queues = shared->own_queues;
	pthread_mutex_unlock(&shared->group->lock);
}

int group_round_turn_to(const struct group_round *shared, uint32_t member, bool follows)
{
	struct queues *before = shared->round->queues;
	struct queues *next = shared->round->queues = &shared->group->members[member].queues;
	const command_id last = queues_last(before);
	if (next == before || last == 0)
		return 0;
	if (follows)
		queues_follow_event(next, queues_event(before, last));
	return queues_flush(before, last);
}

int group_round_wait(const struct group_round *shared)
{
	struct device_group *group = shared->group;
	/* After an error in one member, another may be waiting for a command that will never run. */
	int r = shared->own_queues->context->broken ? -EIO : 0;
	for (uint32_t i = 0; i < group->count && r == 0; i++)
		r = queues_wait(&group->members[i].queues);
	for (uint32_t i = 0; i < group->count && r == -EIO; i++)
		group->members[i].context.broken = true;
	shared->round->queues = &group->members->queues;
	return r;
}

int group_round_finish(const struct group_round *shared, struct shadow_buffer *buffers, size_t count,
		       struct check_label label, int result)
{
	struct round *round = shared->round;
	int r = group_round_wait(shared) < 0 ? -EIO : result;
	for (size_t i = 0; i < count && r == 0; i++)
		r = shadow_check(round, &buffers[i], shadow_whole(&buffers[i]), label);
	for (size_t i = 0; i < count; i++)
		shadow_free(round, &buffers[i]);
	memset(shared->group->between, 0, sizeof shared->group->between);
	return round->queues->context->broken ? -EIO : r;
}

void group_round_shuffle(const struct group_round *shared, uint32_t order[MAX_GROUP_MEMBERS], char *titles)
{
	struct device_group *group = shared->group;
	for (uint32_t i = 0; i < group->count; i++) {
		const uint64_t place = rng_below(&shared->round->rng, i + 1);
		order[i] = i;
		order[i] = order[place];
		order[place] = i;
	}
	*titles = '\0';
	for (uint32_t i = 0; i < group->count; i++) {
		const char *separator = i + 1 == group->count ? " and " : ", ";
		text_append(titles, SENTENCE_SIZE, "%s%s", i ? separator : "", group->members[order[i]].title);
	}
	for (uint32_t i = 0; i < 2 && group->count == 2; i++)
		group->between[i] = &group->members[order[i]];
}
