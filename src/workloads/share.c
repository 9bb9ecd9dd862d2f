#include <errno.h>
#include <sched.h>

#include "base/clock.h"
#include "workloads/mirror.h"
#include "workloads/notice.h"
#include "workloads/workload.h"

enum {
	NEIGHBOUR_BYTES = 1024,
	NEIGHBOUR_PASSES = 255, /* 256 would bring every byte back to where it was */
};

#define LONGEST_WAIT_FOR_DEVICE (20 * MSEC)
#define NAP 20

enum meeting {
	BY_WAIT,
	BY_FINISH,
	BY_BLOCKING_COMMAND,
	BY_CALLBACK,
	MEETING_COUNT,
};

static void CL_CALLBACK on_complete(cl_event event, cl_int status, void *notice)
{
	if (notice_arrive(notice))
		notice_leave(notice);
}

static int wait_for_callback(struct round *round, ticket command)
{
	struct lane *lane = round->lane;
	struct notice *notice = notice_take(round);
	if (LANE_CALL(lane, clSetEventCallback, lane_event(lane, command), CL_COMPLETE, on_complete, notice) < 0 ||
	    lane_flush(lane, command) < 0)
		return -EIO;
	/* The callback alone must be enough to go by, and its deadline runs from the kernel's end. */
	for (cl_int status = CL_QUEUED; !notice->first_is_over && status > CL_COMPLETE; clock_sleep(NAP))
		if (lane_status(lane, command, &status) < 0)
			return -EIO;
	const int r = notice_await(round, notice, "clSetEventCallback");
	if (r == 0)
		notice_give_back(round, notice);
	return r;
}

/* Reaches one of the synchronization points behind the last command, and no other. */
static int meet(struct round *round, enum meeting meeting)
{
	struct lane *lane = round->lane;
	uint8_t byte = 0;
	switch (meeting) {
	case BY_WAIT:
		return LANE_CALL(lane, clWaitForEvents, 1, &lane->events[lane_last(lane) - 1]);
	case BY_FINISH:
		return LANE_CALL(lane, clFinish, lane->queues[QUEUE_MAIN]);
	case BY_BLOCKING_COMMAND:
		return LANE_ENQUEUE(lane, 0, clEnqueueReadBuffer, lane->relay_buffer, CL_TRUE, 0, 1, &byte);
	default:
		return wait_for_callback(round, lane_last(lane));
	}
}

/* The host writes both blocks, one kernel reads both and writes one, and the host reads. */
static int exchange(struct round *round, struct mirror *target, struct mirror *source, enum meeting meeting)
{
	static const char *const occasions[] = { "after clWaitForEvents", "after clFinish", "after a blocking command",
						 "after the kernel's callback" };
	struct dice *dice = &round->dice;
	struct mirror *const both[] = { target, source };
	for (size_t i = 0; i < COUNT_OF(both); i++) {
		const struct range range = dice_range(dice, mirror_whole(both[i]));
		mirror_write(round, both[i], range, both[i]->block.pointer + range.offset);
	}
	const struct stir job = { .length = target->block.size, .delay = dice_one_in(dice, 2) ? SLOW_KERNEL_DELAY : 0 };
	int r = mirror_stir(round, target, source, job);
	if (r == 0)
		r = meet(round, meeting);
	for (size_t i = 0; i < COUNT_OF(both) && r == 0; i++)
		mirror_compare(round, both[i], mirror_whole(both[i]), both[i]->block.pointer,
			       (struct suspicion){ CLASS_MISCOMPARE, "exchange", occasions[meeting] });
	return r < 0 ? r : lane_wait(round->lane);
}

static int wait_until_started(struct lane *lane, ticket command)
{
	const uint64_t deadline = clock_usec() + LONGEST_WAIT_FOR_DEVICE;
	cl_int status = CL_QUEUED;
	int r = lane_flush(lane, command);
	while (r == 0 && (r = lane_status(lane, command, &status)) == 0 && status > CL_RUNNING &&
	       clock_usec() < deadline)
		sched_yield();
	return r;
}

/* A side that writes back more than its own bytes undoes the other's work. */
static int write_as_neighbours(struct round *round, struct mirror *mirror)
{
	const uint32_t granule = round->kind->granule;
	struct stir job = { .length = smaller(mirror->block.size, larger(NEIGHBOUR_BYTES, 4 * (uint64_t)granule)),
			    .granule = granule,
			    .passes = NEIGHBOUR_PASSES };
	if (mirror_stir(round, mirror, NULL, job) < 0 || wait_until_started(round->lane, lane_last(round->lane)) < 0)
		return -EIO;
	job.key = (uint32_t)dice_roll(&round->dice);
	stir_granules(mirror->block.pointer, job, 1, 0, (uint32_t)job.length, 1);
	stir_granules(mirror->shadow, job, 1, 0, (uint32_t)job.length, 1);
	return mirror_check(
		round, mirror, mirror_whole(mirror),
		(struct suspicion){ CLASS_MISCOMPARE, "neighbours", "after host and device wrote neighbouring bytes" });
}

static int share_round(struct round *round)
{
	const uint64_t size = dice_size(&round->dice, mirror_reserve(round, 2, 256 * KIB + 1));
	struct mirror mirrors[2] = { 0 };
	int r = mirror_create(round, &mirrors[0], round->kind, size);
	if (r == 0)
		r = mirror_create(round, &mirrors[1], round->kind, size);
	for (uint32_t turn = 0; turn < 2 * MEETING_COUNT && r == 0; turn++)
		r = exchange(round, &mirrors[turn % 2], &mirrors[1 - turn % 2], turn / 2);
	/* Granules are counted from the block's start, so that must be the start of one. */
	if (r == 0 && round->kind->granule && (uintptr_t)mirrors[0].block.pointer % round->kind->granule == 0)
		r = write_as_neighbours(round, &mirrors[0]);
	return mirrors_finish(round, mirrors, COUNT_OF(mirrors), r);
}

const struct workload workload_share = {
	.name = "share",
	.summary = "Pass data both ways with no map, and write neighbouring bytes from host and device at once",
	.needs = CAN_BE_SHARED | CAN_HOST_TOUCH,
	.kernels = { mirror_kernels },
	.run = share_round,
};
