/* A slow kernel, and then a command that must wait for it. A trial is one way to link them and one such command. */
#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "workloads/mirror.h"
#include "workloads/release.h"
#include "workloads/workload.h"

#define GATE_HELD_FOR MSEC

enum link {
	IN_ORDER,
	UNORDERED_WITH_EVENT,
	UNORDERED_WITH_BARRIER,
	OTHER_QUEUE,
	GATE_OPENED_BY_HOST,
	GATE_OPENED_BY_CALLBACK,
	LINK_COUNT,
};

enum follower {
	FOLLOW_WITH_MAP,
	FOLLOW_WITH_READ,
	FOLLOW_WITH_COPY,
	FOLLOW_WITH_FILL,
	FOLLOW_WITH_FREE,
	FOLLOW_WITH_MIGRATION,
	FOLLOWER_COUNT,
};

enum role {
	SUBJECT, /* what the kernel writes */
	SOURCE,  /* what it reads */
	LANDING, /* on the host */
	ROLE_COUNT,
};

struct trial {
	struct round *round;
	enum link link;
	struct mirror mirrors[ROLE_COUNT];
	ticket kernel;
	cl_event gate;
	bool blocking;
	struct suspicion suspicion;
};

static void CL_CALLBACK open_gate(cl_event event, cl_int status, void *gate)
{
	clSetUserEventStatus(gate, CL_COMPLETE);
	clReleaseEvent(gate);
}

static int enqueue_slow_kernel(struct trial *trial)
{
	static const enum queue queues[LINK_COUNT] = { [UNORDERED_WITH_EVENT] = QUEUE_UNORDERED,
						       [UNORDERED_WITH_BARRIER] = QUEUE_UNORDERED,
						       [GATE_OPENED_BY_CALLBACK] = QUEUE_SECOND };
	struct lane *lane = trial->round->lane;
	if (lane_aim(lane, queues[trial->link]) < 0)
		return -EIO;
	if (trial->link == GATE_OPENED_BY_HOST)
		lane_follow_event(lane, trial->gate);
	const struct stir job = { .length = trial->mirrors[SUBJECT].block.size, .delay = SLOW_KERNEL_DELAY };
	const int r = mirror_stir(trial->round, &trial->mirrors[SUBJECT], &trial->mirrors[SOURCE], job);
	trial->kernel = lane_last(lane);
	return r;
}

static int put_barrier_behind_callback(struct trial *trial)
{
	struct lane *lane = trial->round->lane;
	if (LANE_CALL(lane, clRetainEvent, trial->gate) < 0 ||
	    LANE_CALL(lane, clSetEventCallback, lane_event(lane, trial->kernel), CL_COMPLETE, open_gate, trial->gate) <
		    0)
		return -EIO;
	lane_follow_event(lane, trial->gate);
	if (LANE_ENQUEUE(lane, CL_COMMAND_BARRIER, clEnqueueBarrierWithWaitList) < 0)
		return -EIO;
	return lane_flush(lane, trial->kernel);
}

/* Aims the lane so that its next command waits for the kernel by the trial's link, and by nothing else. */
static int link_to_kernel(struct trial *trial)
{
	struct lane *lane = trial->round->lane;
	switch (trial->link) {
	case IN_ORDER:
		return 0;
	case UNORDERED_WITH_EVENT:
		return lane_aim(lane, QUEUE_UNORDERED) < 0 ? -EIO : lane_follow(lane, trial->kernel);
	case UNORDERED_WITH_BARRIER:
		if (lane_aim(lane, QUEUE_UNORDERED) < 0 ||
		    LANE_ENQUEUE(lane, CL_COMMAND_BARRIER, clEnqueueBarrierWithWaitList) < 0)
			return -EIO;
		return lane_aim(lane, QUEUE_UNORDERED);
	case GATE_OPENED_BY_CALLBACK:
		return put_barrier_behind_callback(trial);
	default:
		return lane_aim(lane, QUEUE_SECOND) < 0 ? -EIO : lane_follow(lane, trial->kernel);
	}
}

/* By now the storage of all that was passed to the driver has been used again. */
static int let_through(struct trial *trial)
{
	struct lane *lane = trial->round->lane;
	if (trial->link != GATE_OPENED_BY_HOST)
		return 0;
	cl_int status = CL_QUEUED;
	if (lane_flush(lane, lane_last(lane)) < 0)
		return -EIO;
	clock_sleep(GATE_HELD_FOR);
	if (lane_status(lane, trial->kernel, &status) < 0)
		return -EIO;
	if (status == CL_COMPLETE) {
		struct failure failure = round_finding(trial->round, CLASS_ORDERING, "gate");
		TEXT_COPY(failure.message, "a kernel completed while the user event that it waits for was not set");
		round_report_once(trial->round, &failure);
	}
	return LANE_CALL(lane, clSetUserEventStatus, trial->gate, CL_COMPLETE);
}

static int await_follower(struct trial *trial)
{
	struct lane *lane = trial->round->lane;
	return trial->blocking ? 0 : let_through(trial) < 0 ? -EIO : lane_await(lane, lane_last(lane));
}

static int follow_with_map(struct trial *trial)
{
	struct lane *lane = trial->round->lane;
	const struct mirror *subject = &trial->mirrors[SUBJECT];
	const struct place start = { &subject->block, 0 };
	if (block_map(lane, start, subject->block.size, CL_MAP_READ, trial->blocking) < 0 || await_follower(trial) < 0)
		return -EIO;
	mirror_compare(trial->round, subject, mirror_whole(subject), subject->block.pointer, trial->suspicion);
	return block_unmap(lane, start);
}

static int read_subject(struct trial *trial)
{
	struct mirror *landing = &trial->mirrors[LANDING];
	if (mirror_copy(trial->round, landing, mirror_whole(landing), &trial->mirrors[SUBJECT], 0, trial->blocking) <
		    0 ||
	    await_follower(trial) < 0)
		return -EIO;
	mirror_compare(trial->round, landing, mirror_whole(landing), landing->block.pointer, trial->suspicion);
	return 0;
}

/* A copy that comes early brings old data, and spoils what the kernel reads. */
static int follow_with_copy(struct trial *trial)
{
	struct mirror *source = &trial->mirrors[SOURCE];
	if (mirror_copy(trial->round, source, mirror_whole(source), &trial->mirrors[SUBJECT], 0, trial->blocking) < 0 ||
	    await_follower(trial) < 0)
		return -EIO;
	return mirror_check(trial->round, source, mirror_whole(source), trial->suspicion);
}

/* Of what the kernel reads last, so no result is lost unseen. */
static int follow_with_fill(struct trial *trial)
{
	struct mirror *source = &trial->mirrors[SOURCE];
	const struct mirror *subject = &trial->mirrors[SUBJECT];
	struct range range = mirror_whole(source);
	const uint32_t pattern_size = dice_narrow_for_fill(&trial->round->dice, &range);
	if (mirror_fill(trial->round, source, range, pattern_size) < 0 || let_through(trial) < 0)
		return -EIO;
	return mirror_check(trial->round, subject, mirror_whole(subject), trial->suspicion);
}

/* Once the follower is over the kernel must be too, which a queue that waits for nothing can see. */
static int read_from_the_side(struct trial *trial)
{
	trial->blocking = true;
	return lane_aim(trial->round->lane, QUEUE_THIRD) < 0 ? -EIO : read_subject(trial);
}

static int follow_with_free(struct trial *trial)
{
	struct release release = { .blocks = { &trial->mirrors[SOURCE].block }, .count = 1 };
	if (release_enqueue(trial->round, &release) < 0 || let_through(trial) < 0)
		return -EIO;
	const int r = release_finish(trial->round, &release);
	return r < 0 ? r : read_from_the_side(trial);
}

static int follow_with_migration(struct trial *trial)
{
	struct lane *lane = trial->round->lane;
	const struct block *source = &trial->mirrors[SOURCE].block;
	const cl_mem_migration_flags flags = dice_one_in(&trial->round->dice, 2) ? CL_MIGRATE_MEM_OBJECT_HOST : 0;
	trial->blocking = false;
	trial->suspicion.category = round_class_of_known_bug(trial->round, CLASS_ORDERING);
	if (block_migrate(lane, (struct place){ source, 0 }, source->size, flags) < 0 || await_follower(trial) < 0 ||
	    read_from_the_side(trial) < 0 || lane_wait(lane) < 0)
		return -EIO;
	/* The landing has been judged. Both blocks are verified in earnest afterwards, whatever it showed. */
	mirror_free(trial->round, &trial->mirrors[LANDING]);
	return 0;
}

static const struct {
	const char *check;
	uint32_t needs;
	int (*run)(struct trial *trial);
} followers[FOLLOWER_COUNT] = {
	[FOLLOW_WITH_MAP] = { "map", CAN_BE_MAPPED, follow_with_map },
	[FOLLOW_WITH_READ] = { "read", 0, read_subject },
	[FOLLOW_WITH_COPY] = { "copy", 0, follow_with_copy },
	[FOLLOW_WITH_FILL] = { "fill", 0, follow_with_fill },
	[FOLLOW_WITH_FREE] = { "free", CAN_FREE_IN_QUEUE, follow_with_free },
	[FOLLOW_WITH_MIGRATION] = { "migration", CAN_MIGRATE, follow_with_migration },
};

static int run_trial(struct round *round, enum link link, enum follower follower, uint64_t size)
{
	static const char *const links[LINK_COUNT] = {
		"in an in-order queue",
		"by an event in an out-of-order queue",
		"by a barrier in an out-of-order queue",
		"by an event of another queue",
		"behind a user event",
		"behind a user event that a callback sets",
	};
	struct lane *lane = round->lane;
	char occasion[128];
	TEXT_FORMAT(occasion, "after a %s that follows a slow kernel %s", followers[follower].check, links[link]);
	struct trial trial = { .round = round,
			       .link = link,
			       .blocking = link != GATE_OPENED_BY_HOST && dice_one_in(&round->dice, 3),
			       .suspicion = { CLASS_ORDERING, followers[follower].check, occasion } };
	int r = 0;
	for (size_t role = 0; role < ROLE_COUNT && r == 0; role++)
		r = mirror_create(round, &trial.mirrors[role], role == LANDING ? &host_memory : round->kind, size);
	if (r == 0 && link >= GATE_OPENED_BY_HOST)
		r = LANE_CREATE(lane, trial.gate, clCreateUserEvent, lane->context->handle);
	if (r == 0)
		r = enqueue_slow_kernel(&trial) < 0 || link_to_kernel(&trial) < 0 ? -EIO
										  : followers[follower].run(&trial);
	r = mirrors_finish(round, trial.mirrors, ROLE_COUNT, r);
	return r != -EIO && trial.gate && LANE_CALL(lane, clReleaseEvent, trial.gate) < 0 ? -EIO : r;
}

static int order_round(struct round *round)
{
	const enum link link = round->number % LINK_COUNT;
	/* While a command waits for a user event, no thread of its context may release anything. */
	struct lane *own_lane = link >= GATE_OPENED_BY_HOST ? round_enter_annex(round) : NULL;
	const uint64_t largest = mirror_reserve(round, ROLE_COUNT, 256 * KIB + 1);
	int r = 0;
	for (enum follower follower = 0; follower < FOLLOWER_COUNT && r == 0; follower++)
		if (memory_kind_can(round->kind, followers[follower].needs))
			r = run_trial(round, link, follower, dice_size(&round->dice, largest));
	if (own_lane)
		round_leave_annex(round, own_lane);
	return r;
}

static const char *omission(const struct target *target)
{
	return target->has_unordered_queues ? NULL : "out-of-order queues are skipped: the device has none";
}

const struct workload workload_order = {
	.name = "order",
	.summary = "Follow a slow kernel with a map, copy, fill, free or migration, across queues, barriers and user "
		   "events",
	.needs = CAN_BE_SHARED,
	.kernels = { mirror_kernels },
	.needs_annex = true,
	.omission = omission,
	.run = order_round,
};
