#include "supervisor/watch.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"

/* A step over much memory may hold up every thread, so it buys them all time at this very modest rate. */
#define SLOWEST_BYTES_PER_USEC 128
/* A compiler that keeps computing is at work, up to this many timeouts. */
#define COMPILER_TIMEOUTS 20

static bool is_at_work(const struct activity *activity)
{
	return activity->state != ACTIVITY_IDLE;
}

void watch_look(struct watch *watch, uint64_t elapsed_usec, uint64_t timeout_usec, bool computing)
{
	uint64_t bulk_bytes = 0;
	for (int slot = 0; slot < SLOT_COUNT; slot++)
		if (is_at_work(&watch->board->slots[slot]))
			bulk_bytes += watch->board->slots[slot].bulk_bytes;

	watch->all_stalled_usec += elapsed_usec;
	for (int slot = 0; slot < SLOT_COUNT; slot++) {
		const struct activity *activity = &watch->board->slots[slot];
		const uint64_t progress = activity->progress;
		if (progress != watch->progress[slot])
			watch->all_stalled_usec = 0;
		if (progress != watch->progress[slot] || !is_at_work(activity)) {
			watch->progress[slot] = progress;
			watch->stalled_usec[slot] = watch->excused_usec[slot] = 0;
			continue;
		}
		watch->stalled_usec[slot] += elapsed_usec;
		uint64_t *excused = &watch->excused_usec[slot];
		if (activity->state == ACTIVITY_COMPILING && computing)
			*excused = smaller(*excused + elapsed_usec, COMPILER_TIMEOUTS * timeout_usec);
		*excused = larger(*excused, bulk_bytes / SLOWEST_BYTES_PER_USEC);
	}
}

bool watch_sees_compiler(const struct watch *watch)
{
	return watch->board->slots[0].state == ACTIVITY_COMPILING;
}

/* Threads that wait for their commands are stuck behind one that is stuck in any other call. */
static bool is_issuing(const struct activity *activity)
{
	return activity->call[0] && strncmp(activity->call, "clWaitForEvents", ACTIVITY_NAME_SIZE) != 0 &&
	       strncmp(activity->call, "clGetEventInfo", ACTIVITY_NAME_SIZE) != 0;
}

static int depth_in_driver(const struct activity *activity)
{
	return (activity->call[0] != '\0') + is_issuing(activity);
}

/* Those that wait may have begun to before the one that holds them up got stuck, but not long before. */
static int find_obstacle(const struct watch *watch, uint64_t longest_usec)
{
	int obstacle = 0;
	int deepest = -1;
	for (int slot = 0; slot < SLOT_COUNT; slot++) {
		const uint64_t stalled = watch->stalled_usec[slot];
		const int depth = depth_in_driver(&watch->board->slots[slot]);
		if (2 * stalled >= longest_usec &&
		    (depth > deepest || (depth == deepest && stalled > watch->stalled_usec[obstacle]))) {
			deepest = depth;
			obstacle = slot;
		}
	}
	return obstacle;
}

int watch_find_hung(const struct watch *watch, uint64_t timeout_usec)
{
	uint64_t longest_usec = 0;
	bool any_at_work = false;
	bool overdue = false;
	for (int slot = 0; slot < SLOT_COUNT; slot++) {
		const uint64_t stalled = watch->stalled_usec[slot];
		any_at_work |= is_at_work(&watch->board->slots[slot]);
		overdue |= stalled >= timeout_usec + watch->excused_usec[slot];
		longest_usec = larger(longest_usec, stalled);
	}
	const bool is_hung = overdue || (!any_at_work && watch->all_stalled_usec >= timeout_usec);
	return is_hung ? find_obstacle(watch, longest_usec) : NO_SLOT;
}

int watch_find_culprit(const struct watch *watch)
{
	int likeliest = 0;
	int highest_score = -1;
	for (int slot = 0; slot < SLOT_COUNT; slot++) {
		const struct activity *activity = &watch->board->slots[slot];
		const int score = 16 * activity->killed_process + 8 * (activity->workload[0] != '\0') +
				  4 * is_at_work(activity) + 2 * (activity->call[0] != '\0') + is_issuing(activity);
		if (score > highest_score) {
			highest_score = score;
			likeliest = slot;
		}
	}
	return likeliest;
}

/* The worker could have written anything here. */
#define NAME(text) ACTIVITY_NAME_SIZE - 1, (text)

static void describe_other_threads(const struct watch *watch, int slot, struct failure *failure)
{
	const char *lead = "; other threads were in";
	for (int other = 0; other < SLOT_COUNT; other++) {
		const struct activity *activity = &watch->board->slots[other];
		if (other == slot || !is_at_work(activity) || (!activity->workload[0] && !activity->call[0]))
			continue;
		TEXT_APPEND(failure->message, "%s", lead);
		if (activity->workload[0])
			TEXT_APPEND(failure->message, " %.*s on %.*s round %" PRIu64, NAME(activity->workload),
				    NAME(activity->kind), activity->round);
		if (activity->call[0])
			TEXT_APPEND(failure->message, activity->workload[0] ? " (%.*s)" : " %.*s",
				    NAME(activity->call));
		lead = ",";
	}
}

void watch_describe(const struct watch *watch, int slot, struct failure *failure)
{
	const struct activity *activity = &watch->board->slots[slot];
	TEXT_FORMAT(failure->workload, "%.*s", NAME(activity->workload));
	TEXT_FORMAT(failure->kind, "%.*s", NAME(activity->kind));
	failure->round = (struct maybe){ *failure->workload, activity->round };

	TEXT_APPEND(failure->message, "; thread %d was", slot);
	if (activity->call[0])
		TEXT_APPEND(failure->message, " in %.*s", NAME(activity->call));
	else
		TEXT_APPEND(failure->message, " between driver calls");
	if (!*failure->workload)
		TEXT_APPEND(failure->message, ", outside any round");
	describe_other_threads(watch, slot, failure);
}

uint64_t watch_highest_round(const struct watch *watch)
{
	uint64_t highest = 0;
	for (int slot = 0; slot < SLOT_COUNT; slot++)
		highest = larger(highest, watch->board->slots[slot].round);
	return highest;
}
