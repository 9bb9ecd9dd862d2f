#include "supervisor/hang_detector.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"

/* A large allocation or command may block every thread, so all get the extra time that it takes at this rate. */
#define SLOWEST_BYTES_PER_USEC 128
/* A compiler that keeps using the processor has not hung, for up to this many timeouts. */
#define COMPILER_TIMEOUTS 20

static bool is_at_work(const struct activity *activity)
{
	return activity->state != ACTIVITY_IDLE;
}

void hang_detector_poll(struct hang_detector *detector, uint64_t elapsed_usec, uint64_t timeout_usec, bool computing)
{
	uint64_t bulk_bytes = 0;
	for (int slot = 0; slot < SLOT_COUNT; slot++)
		if (is_at_work(&detector->heartbeat->slots[slot]))
			bulk_bytes += detector->heartbeat->slots[slot].bulk_bytes;

	detector->all_stalled_usec += elapsed_usec;
	for (int slot = 0; slot < SLOT_COUNT; slot++) {
		const struct activity *activity = &detector->heartbeat->slots[slot];
		const uint64_t progress = activity->progress;
		if (progress != detector->progress[slot])
			detector->all_stalled_usec = 0;
		if (progress != detector->progress[slot] || !is_at_work(activity)) {
			detector->progress[slot] = progress;
			detector->stalled_usec[slot] = detector->excused_usec[slot] = 0;
			continue;
		}
		detector->stalled_usec[slot] += elapsed_usec;
		uint64_t *excused = &detector->excused_usec[slot];
		if (activity->state == ACTIVITY_COMPILING && computing)
			*excused = smaller(*excused + elapsed_usec, COMPILER_TIMEOUTS * timeout_usec);
		*excused = larger(*excused, bulk_bytes / SLOWEST_BYTES_PER_USEC);
	}
}

bool hang_detector_sees_compiler(const struct hang_detector *detector)
{
	return detector->heartbeat->slots[0].state == ACTIVITY_COMPILING;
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

/* Picks the thread deepest in the driver among those stalled at least half as long as the longest. */
static int find_blocking_slot(const struct hang_detector *detector, uint64_t longest_usec)
{
	int blocking_slot = 0;
	int deepest = -1;
	for (int slot = 0; slot < SLOT_COUNT; slot++) {
		const uint64_t stalled = detector->stalled_usec[slot];
		const int depth = depth_in_driver(&detector->heartbeat->slots[slot]);
		if (2 * stalled >= longest_usec &&
		    (depth > deepest || (depth == deepest && stalled > detector->stalled_usec[blocking_slot]))) {
			deepest = depth;
			blocking_slot = slot;
		}
	}
	return blocking_slot;
}

int hang_detector_find_hung(const struct hang_detector *detector, uint64_t timeout_usec)
{
	uint64_t longest_usec = 0;
	bool any_at_work = false;
	bool overdue = false;
	for (int slot = 0; slot < SLOT_COUNT; slot++) {
		const uint64_t stalled = detector->stalled_usec[slot];
		any_at_work |= is_at_work(&detector->heartbeat->slots[slot]);
		overdue |= stalled >= timeout_usec + detector->excused_usec[slot];
		longest_usec = larger(longest_usec, stalled);
	}
	const bool is_hung = overdue || (!any_at_work && detector->all_stalled_usec >= timeout_usec);
	return is_hung ? find_blocking_slot(detector, longest_usec) : NO_SLOT;
}

int hang_detector_find_culprit(const struct hang_detector *detector)
{
	int likeliest = 0;
	int highest_score = -1;
	for (int slot = 0; slot < SLOT_COUNT; slot++) {
		const struct activity *activity = &detector->heartbeat->slots[slot];
		const int score = 16 * activity->killed_process + 8 * (activity->workload[0] != '\0') +
				  4 * is_at_work(activity) + 2 * (activity->call[0] != '\0') + is_issuing(activity);
		if (score > highest_score) {
			highest_score = score;
			likeliest = slot;
		}
	}
	return likeliest;
}

/* For "%.*s": a crashed worker may have left a name without its terminator. */
#define NAME(text) ACTIVITY_NAME_SIZE - 1, (text)

static void describe_other_threads(const struct hang_detector *detector, int slot, struct failure *failure)
{
	const char *lead = "; other threads were in";
	for (int other = 0; other < SLOT_COUNT; other++) {
		const struct activity *activity = &detector->heartbeat->slots[other];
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

void hang_detector_describe(const struct hang_detector *detector, int slot, struct failure *failure)
{
	const struct activity *activity = &detector->heartbeat->slots[slot];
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
	describe_other_threads(detector, slot, failure);
}

uint64_t hang_detector_highest_round(const struct hang_detector *detector)
{
	uint64_t highest = 0;
	for (int slot = 0; slot < SLOT_COUNT; slot++)
		highest = larger(highest, detector->heartbeat->slots[slot].round);
	return highest;
}
