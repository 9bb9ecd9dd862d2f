/* A slow kernel, and then a command that must wait for it. A trial is one way to link them and one such command. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/text.h"
#include "harness/queued_free.h"
#include "harness/verify/shadow_buffer.h"
#include "harness/workload.h"
#include "opencl/trace/trace.h"

#define GATE_HELD_FOR MSEC
#define IDLE_MARKERS 2

enum link {
	IN_ORDER,
	UNORDERED_WITH_EVENT,
	UNORDERED_WITH_BARRIER,
	OTHER_QUEUE,
	GATE_OPENED_BY_HOST,
	GATE_OPENED_BY_CALLBACK,
	UNORDERED_WITH_MARKER,
	LONG_WAIT_LIST,
	LINK_COUNT,
};

enum follower {
	FOLLOW_WITH_MAP,
	FOLLOW_WITH_READ,
	FOLLOW_WITH_COPY,
	FOLLOW_WITH_FILL,
	FOLLOW_WITH_FREE,
	FOLLOW_WITH_MIGRATION,
	FOLLOW_WITH_KERNEL,
	FOLLOW_WITH_UNMAP,
	FOLLOW_WITH_MARKER,
	FOLLOW_WITH_EMPTY_LAUNCH,
	FOLLOWER_COUNT,
};

enum role {
	SUBJECT,   /* what the kernel writes */
	SOURCE,    /* what it reads */
	HOST_COPY, /* on the host */
	MAPPED,    /* only for an unmap, which needs a block that the kernel leaves alone */
	ROLE_COUNT,
};

struct trial {
	struct round *round;
	enum link link;
	struct shadow_buffer buffers[ROLE_COUNT];
	command_id kernel;
	cl_event gate;
	bool blocking;
	uint8_t *old_subject;       /* what it held before the kernel */
	const char *overtaking_bug; /* by which the follower has overtaken the kernel, so that a read may see some of
				       that */
	struct check_label label;
};

static bool has_gate(enum link link)
{
	return link == GATE_OPENED_BY_HOST || link == GATE_OPENED_BY_CALLBACK;
}

static void CL_CALLBACK open_gate(cl_event event, cl_int status, void *gate)
{
	clSetUserEventStatus(gate, CL_COMPLETE);
	clReleaseEvent(gate);
}

static int enqueue_slow_kernel(struct trial *trial)
{
	static const enum queue queue_of[LINK_COUNT] = { [UNORDERED_WITH_EVENT] = QUEUE_UNORDERED,
							 [UNORDERED_WITH_BARRIER] = QUEUE_UNORDERED,
							 [UNORDERED_WITH_MARKER] = QUEUE_UNORDERED,
							 [GATE_OPENED_BY_CALLBACK] = QUEUE_SECOND };
	struct queues *queues = trial->round->queues;
	if (queues_select(queues, queue_of[trial->link]) < 0)
		return -EIO;
	if (trial->link == GATE_OPENED_BY_HOST)
		queues_follow_event(queues, trial->gate);
	const struct shadow_buffer *subject = &trial->buffers[SUBJECT];
	trial->old_subject = memcpy(heap_resize(NULL, subject->block.size, 1), subject->shadow, subject->block.size);
	const struct transform job = { .length = subject->block.size, .delay = SLOW_KERNEL_DELAY };
	const int r = shadow_transform(trial->round, &trial->buffers[SUBJECT], &trial->buffers[SOURCE], job);
	trial->kernel = queues_last(queues);
	return r;
}

static int put_barrier_behind_callback(struct trial *trial)
{
	struct queues *queues = trial->round->queues;
	if (QUEUES_CALL(queues, clRetainEvent, trial->gate) < 0 ||
	    QUEUES_CALL(queues, clSetEventCallback, queues_event(queues, trial->kernel), CL_COMPLETE, open_gate,
			trial->gate) < 0)
		return -EIO;
	queues_follow_event(queues, trial->gate);
	if (QUEUES_ENQUEUE(queues, CL_COMMAND_BARRIER, clEnqueueBarrierWithWaitList) < 0 ||
	    queues_flush(queues, trial->kernel) < 0)
		return -EIO;
	/* On such a driver, a read waits for a blocked queue only if it has a wait list. */
	return context_avoids(queues->context, "staged-read-ignores-barrier")
		       ? queues_follow(queues, queues_last(queues))
		       : 0;
}

/* A marker with no wait list waits for all that is ahead of it, in an out-of-order queue too. */
static int link_by_marker(struct queues *queues)
{
	if (queues_select(queues, QUEUE_UNORDERED) < 0 ||
	    QUEUES_ENQUEUE(queues, CL_COMMAND_MARKER, clEnqueueMarkerWithWaitList) < 0 ||
	    queues_select(queues, QUEUE_SECOND) < 0)
		return -EIO;
	return queues_follow(queues, queues_last(queues));
}

/* The kernel's event is anywhere in the list. The others are of an idle queue, and each is there several times. */
static int link_by_long_list(struct trial *trial)
{
	struct queues *queues = trial->round->queues;
	for (uint32_t i = 0; i < IDLE_MARKERS; i++)
		if (queues_select(queues, QUEUE_THIRD) < 0 ||
		    QUEUES_ENQUEUE(queues, CL_COMMAND_MARKER, clEnqueueMarkerWithWaitList) < 0)
			return -EIO;
	if (queues_flush(queues, queues_last(queues)) < 0 || queues_flush(queues, trial->kernel) < 0 ||
	    queues_select(queues, QUEUE_SECOND) < 0)
		return -EIO;
	const uint64_t place = rng_below(&trial->round->rng, QUEUES_MAX_WAITS);
	for (uint32_t i = 0; i < QUEUES_MAX_WAITS; i++)
		queues_follow_event(queues, queues_event(queues, i == place ? trial->kernel
									    : queues_last(queues) - i % IDLE_MARKERS));
	return 0;
}

/* Makes the next command wait for the kernel by the trial's link, and by nothing else. */
static int link_to_kernel(struct trial *trial)
{
	struct queues *queues = trial->round->queues;
	switch (trial->link) {
	case IN_ORDER:
		return 0;
	case UNORDERED_WITH_EVENT:
		return queues_select(queues, QUEUE_UNORDERED) < 0 ? -EIO : queues_follow(queues, trial->kernel);
	case UNORDERED_WITH_BARRIER:
		if (queues_select(queues, QUEUE_UNORDERED) < 0 ||
		    QUEUES_ENQUEUE(queues, CL_COMMAND_BARRIER, clEnqueueBarrierWithWaitList) < 0)
			return -EIO;
		return queues_select(queues, QUEUE_UNORDERED);
	case GATE_OPENED_BY_CALLBACK:
		return put_barrier_behind_callback(trial);
	case UNORDERED_WITH_MARKER:
		return link_by_marker(queues);
	case LONG_WAIT_LIST:
		return link_by_long_list(trial);
	default:
		return queues_select(queues, QUEUE_SECOND) < 0 ? -EIO : queues_follow(queues, trial->kernel);
	}
}

/* The gate is the user event. While it was shut, the calls' arguments were overwritten, which shows up a late read. */
static int open_host_gate(struct trial *trial)
{
	struct queues *queues = trial->round->queues;
	if (trial->link != GATE_OPENED_BY_HOST)
		return 0;
	cl_int status = CL_QUEUED;
	if (queues_flush(queues, queues_last(queues)) < 0)
		return -EIO;
	clock_sleep(GATE_HELD_FOR);
	if (queues_status(queues, trial->kernel, &status) < 0)
		return -EIO;
	if (status == CL_COMPLETE) {
		struct failure failure = round_finding(trial->round, "gate");
		TEXT_COPY(failure.message, "a kernel completed while the user event that it waits for was not set");
		round_report_once(trial->round, &failure);
	}
	return QUEUES_CALL(queues, clSetUserEventStatus, trial->gate, CL_COMPLETE);
}

static int await_follower(struct trial *trial)
{
	struct queues *queues = trial->round->queues;
	return trial->blocking ? 0 : open_host_gate(trial) < 0 ? -EIO : queues_await(queues, queues_last(queues));
}

static int follow_with_map(struct trial *trial)
{
	struct queues *queues = trial->round->queues;
	const struct shadow_buffer *subject = &trial->buffers[SUBJECT];
	const struct place start = { &subject->block, 0 };
	if (block_map(queues, start, subject->block.size, CL_MAP_READ, trial->blocking) < 0 ||
	    await_follower(trial) < 0)
		return -EIO;
	shadow_compare(trial->round, subject, shadow_whole(subject), subject->block.pointer, trial->label);
	return block_unmap(queues, start);
}

/*
 * A read that overtakes the kernel sees each byte either before or after the kernel's one write to it. If that explains
 * every wrong byte, it is a warning and the copy is mended. Otherwise the comparison that follows fails.
 */
static void excuse_old_data(const struct trial *trial)
{
	const struct shadow_buffer *copy = &trial->buffers[HOST_COPY];
	uint64_t old_bytes = 0;
	for (uint64_t i = 0; i < copy->block.size; i++) {
		if (copy->block.pointer[i] != copy->shadow[i] && copy->block.pointer[i] != trial->old_subject[i])
			return;
		old_bytes += copy->block.pointer[i] != copy->shadow[i];
	}
	if (old_bytes == 0)
		return;
	trace_expect(copy->block.pointer, copy->shadow, copy->block.pointer, copy->block.size);
	struct failure failure = round_finding(trial->round, trial->label.check);
	TEXT_FORMAT(failure.message, "%s, %" PRIu64 " of %" PRIu64 " bytes still held the data from before the kernel",
		    trial->label.occasion, old_bytes, copy->block.size);
	context_excuse(trial->round->queues->context, trial->overtaking_bug, &failure);
	round_report_once(trial->round, &failure);
	memcpy(copy->block.pointer, copy->shadow, copy->block.size);
}

static int read_subject(struct trial *trial)
{
	struct shadow_buffer *host_copy = &trial->buffers[HOST_COPY];
	if (shadow_copy(trial->round, host_copy, shadow_whole(host_copy), &trial->buffers[SUBJECT], 0,
			trial->blocking) < 0 ||
	    await_follower(trial) < 0)
		return -EIO;
	if (trial->overtaking_bug)
		excuse_old_data(trial);
	shadow_compare(trial->round, host_copy, shadow_whole(host_copy), host_copy->block.pointer, trial->label);
	return 0;
}

/* A copy that comes early brings old data, and spoils what the kernel reads. */
static int follow_with_copy(struct trial *trial)
{
	struct shadow_buffer *source = &trial->buffers[SOURCE];
	if (shadow_copy(trial->round, source, shadow_whole(source), &trial->buffers[SUBJECT], 0, trial->blocking) < 0 ||
	    await_follower(trial) < 0)
		return -EIO;
	return shadow_check(trial->round, source, shadow_whole(source), trial->label);
}

/* Fills the kernel's input, so a fill that comes early spoils the kernel's result. */
static int follow_with_fill(struct trial *trial)
{
	struct shadow_buffer *source = &trial->buffers[SOURCE];
	const struct shadow_buffer *subject = &trial->buffers[SUBJECT];
	struct range range = shadow_whole(source);
	const uint32_t pattern_size = rng_narrow_for_fill(&trial->round->rng, &range);
	if (shadow_fill(trial->round, source, range, pattern_size) < 0 || open_host_gate(trial) < 0)
		return -EIO;
	return shadow_check(trial->round, subject, shadow_whole(subject), trial->label);
}

/* Once the follower is over the kernel must be too, which a queue that waits for nothing can see. */
static int read_on_idle_queue(struct trial *trial)
{
	trial->blocking = true;
	return queues_select(trial->round->queues, QUEUE_THIRD) < 0 ? -EIO : read_subject(trial);
}

static int follow_with_free(struct trial *trial)
{
	struct queued_free release = { .blocks = { &trial->buffers[SOURCE].block }, .count = 1 };
	if (queued_free_enqueue(trial->round, &release) < 0 || open_host_gate(trial) < 0)
		return -EIO;
	const int r = queued_free_finish(trial->round, &release);
	return r < 0 ? r : read_on_idle_queue(trial);
}

/* For a follower that moves no data: only its event tells whether it has waited. `quirk` may be NULL. */
static int read_behind_event(struct trial *trial, const char *quirk)
{
	struct queues *queues = trial->round->queues;
	trial->blocking = false;
	trial->round->tally.operations++;
	cl_int kernel_status = CL_COMPLETE;
	if (await_follower(trial) < 0 || queues_status(queues, trial->kernel, &kernel_status) < 0)
		return -EIO;
	/* Once the kernel is complete, nothing explains old data. */
	if (quirk && kernel_status > CL_COMPLETE && context_avoids(queues->context, quirk))
		trial->overtaking_bug = quirk;
	return read_on_idle_queue(trial);
}

static int follow_with_migration(struct trial *trial)
{
	const struct block *source = &trial->buffers[SOURCE].block;
	const cl_mem_migration_flags flags = rng_one_in(&trial->round->rng, 2) ? CL_MIGRATE_MEM_OBJECT_HOST : 0;
	const int r = block_migrate(trial->round->queues, (struct place){ source, 0 }, source->size, flags);
	return r < 0 ? r : read_behind_event(trial, "migration-ignores-wait-list");
}

/* Changes the kernel's input by its output, so both are spoiled if it comes early. */
static int follow_with_kernel(struct trial *trial)
{
	struct shadow_buffer *source = &trial->buffers[SOURCE];
	const struct transform job = { .length = source->block.size };
	if (shadow_transform(trial->round, source, &trial->buffers[SUBJECT], job) < 0 || open_host_gate(trial) < 0)
		return -EIO;
	return shadow_check(trial->round, source, shadow_whole(source), trial->label);
}

static int create_mapped_block(struct trial *trial, uint64_t size)
{
	struct round *round = trial->round;
	struct shadow_buffer *mapped = &trial->buffers[MAPPED];
	const cl_map_flags use = rng_one_in(&round->rng, 2) ? CL_MAP_READ : CL_MAP_WRITE;
	const int r = shadow_create(round, mapped, round->kind, size);
	return r < 0 ? r : block_map(round->queues, (struct place){ &mapped->block, 0 }, size, use, true);
}

static int follow_with_unmap(struct trial *trial)
{
	const int r = block_unmap(trial->round->queues, (struct place){ &trial->buffers[MAPPED].block, 0 });
	return r < 0 ? r : read_behind_event(trial, "unmap-ignores-wait-list");
}

static int follow_with_marker(struct trial *trial)
{
	const int r = QUEUES_ENQUEUE(trial->round->queues, CL_COMMAND_MARKER, clEnqueueMarkerWithWaitList);
	return r < 0 ? r : read_behind_event(trial, NULL);
}

/*
 * It is promised to wait only for its wait list, from OpenCL 2.1 on. A marker takes its place otherwise, and if the
 * driver refuses it, which `launch` reports.
 */
static int follow_with_empty_launch(struct trial *trial)
{
	struct queues *queues = trial->round->queues;
	const struct next_command next = queues->next;
	if (next.wait_count == 0 || !target_is_at_least(queues->context->target, 2, 1))
		return follow_with_marker(trial);
	cl_kernel kernel = NULL;
	if (kernel_object(queues, shadow_kernels[0], &trial->buffers[SUBJECT].block, &kernel) < 0)
		return -EIO;
	const size_t group = kernel_group_size(queues, shadow_kernels[0]);
	queues->expected_error = CL_INVALID_GLOBAL_WORK_SIZE;
	const int r = QUEUES_ENQUEUE(queues, 0, clEnqueueNDRangeKernel, kernel, 1, NULL, &(size_t){ 0 }, &group);
	queues->expected_error = CL_SUCCESS;
	if (r != -EAGAIN)
		return r < 0 ? r : read_behind_event(trial, NULL);
	queues->next = next;
	return follow_with_marker(trial);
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
	[FOLLOW_WITH_KERNEL] = { "kernel", 0, follow_with_kernel },
	[FOLLOW_WITH_UNMAP] = { "unmap", CAN_BE_MAPPED, follow_with_unmap },
	[FOLLOW_WITH_MARKER] = { "marker", 0, follow_with_marker },
	[FOLLOW_WITH_EMPTY_LAUNCH] = { "empty", 0, follow_with_empty_launch },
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
		"by a marker in an out-of-order queue",
		"by one event of a long wait list",
	};
	struct queues *queues = round->queues;
	char occasion[128];
	const char *command = follower == FOLLOW_WITH_EMPTY_LAUNCH ? "empty launch" : followers[follower].check;
	TEXT_FORMAT(occasion, "after %s %s that follows a slow kernel %s", strchr("eu", *command) ? "an" : "a", command,
		    links[link]);
	struct trial trial = { .round = round,
			       .link = link,
			       .blocking = link != GATE_OPENED_BY_HOST && rng_one_in(&round->rng, 3),
			       .label = { .check = followers[follower].check, occasion } };
	int r = 0;
	for (size_t role = 0; role < MAPPED && r == 0; role++)
		r = shadow_create(round, &trial.buffers[role], role == HOST_COPY ? &host_memory : round->kind, size);
	if (r == 0 && follower == FOLLOW_WITH_UNMAP)
		r = create_mapped_block(&trial, size);
	if (r == 0 && has_gate(link))
		r = QUEUES_CREATE(queues, trial.gate, clCreateUserEvent, queues->context->handle);
	if (r == 0)
		r = enqueue_slow_kernel(&trial) < 0 || link_to_kernel(&trial) < 0 ? -EIO
										  : followers[follower].run(&trial);
	free(trial.old_subject);
	r = shadow_finish_all(round, trial.buffers, ROLE_COUNT, r);
	return r != -EIO && trial.gate && QUEUES_CALL(queues, clReleaseEvent, trial.gate) < 0 ? -EIO : r;
}

static int order_round(struct round *round)
{
	const enum link link = round->number % LINK_COUNT;
	/* While a command waits for a user event, no thread of its context may release anything. */
	struct queues *own_queues = has_gate(link) ? round_enter_event_context(round) : NULL;
	const uint64_t largest = shadow_reserve(round, ROLE_COUNT, 256 * KIB + 1);
	const bool skips_fill = has_gate(link) && context_avoids(round->queues->context, "blocked-fill-loses-pattern");
	int r = 0;
	for (enum follower follower = 0; follower < FOLLOWER_COUNT && r == 0; follower++)
		if (memory_kind_can(round->kind, followers[follower].needs) &&
		    !(follower == FOLLOW_WITH_FILL && skips_fill))
			r = run_trial(round, link, follower, rng_size(&round->rng, largest));
	if (own_queues)
		round_leave_event_context(round, own_queues);
	return r;
}

static const char *omission(const struct target *target)
{
	return target->has_unordered_queues ? NULL : "out-of-order queues are skipped: the device has none";
}

const struct workload workload_order = {
	.name = "order",
	.summary = "Follow a slow kernel with every sort of command, across queues, barriers, markers and user events",
	.needs = CAN_BE_SHARED,
	.kernels = { shadow_kernels },
	.needs_event_context = true,
	.omission = omission,
	.run = order_round,
};
