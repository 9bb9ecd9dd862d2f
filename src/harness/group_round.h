/* A round on the devices of a group, which take turns. Nothing but events orders one's commands after another's. */
#pragma once

#include "harness/verify/shadow_buffer.h"

/* The most that such a round allocates, since other cards have to leave room for it. */
#define GROUP_ROUND_BYTES (2 * MIB)

struct group_round {
	struct round *round; /* its queue set is that of the member whose turn it is */
	struct device_group *group;
	struct queues *own_queues;
	uint32_t capabilities; /* of the round's kind, on all members */
};

/* Waits for the group, and gives its first member the turn. Call it before the round reserves anything. */
struct group_round group_round_enter(struct round *round, struct device_group *group);
void group_round_leave(const struct group_round *shared);

/* Gives the member the turn. With `follows`, its next command waits for the last one of the member before. */
int group_round_turn_to(const struct group_round *shared, uint32_t member, bool follows);
/* Waits for every member, and gives the first the turn: blocks are allocated, checked and freed in that. */
int group_round_wait(const struct group_round *shared);

/* Waits, checks the buffers unless `result` is already an error, and frees them. Returns the round's result. */
int group_round_finish(const struct group_round *shared, struct shadow_buffer *buffers, size_t count,
		       struct check_label label, int result);

/* Fills `order` with every member once, and `titles`, of SENTENCE_SIZE, with their names in that order. */
void group_round_shuffle(const struct group_round *shared, uint32_t order[MAX_GROUP_MEMBERS], char *titles);
