/* Host and device share memory with no map: between synchronization points, and on neighbouring bytes at once. */
#include <errno.h>
#include <sched.h>

#include "base/clock.h"
#include "harness/callback_state.h"
#include "harness/verify/shadow_buffer.h"
#include "harness/workload.h"
#include "opencl/trace/trace.h"

enum {
	NEIGHBOUR_BYTES = 1024,
	NEIGHBOUR_PASSES = 255, /* 256 would bring every byte back to where it was */
};

#define MAX_WAIT_FOR_DEVICE (20 * MSEC)
#define POLL_USEC 20

enum sync_point {
	BY_WAIT,
	BY_FINISH,
	BY_BLOCKING_COMMAND,
	BY_CALLBACK,
	SYNC_POINT_COUNT,
};

static void CL_CALLBACK on_complete(cl_event event, cl_int status, void *callback)
{
	if (callback_state_arrive(callback))
		callback_state_leave(callback);
}

static int wait_for_callback(struct round *round, command_id command)
{
	struct queues *queues = round->queues;
	struct callback_state *callback = callback_state_take(round);
	if (QUEUES_CALL(queues, clSetEventCallback, queues_event(queues, command), CL_COMPLETE, on_complete, callback) <
		    0 ||
	    queues_flush(queues, command) < 0)
		return -EIO;
	/* Polling does not synchronize, so the callback alone does. Its timeout starts when the kernel ends. */
	for (cl_int status = CL_QUEUED; !callback->first_is_over && status > CL_COMPLETE; clock_sleep(POLL_USEC))
		if (queues_status(queues, command, &status) < 0)
			return -EIO;
	const int r = callback_state_await(round, callback, "clSetEventCallback");
	if (r == 0)
		callback_state_give_back(round, callback);
	return r;
}

/* Reaches one of the synchronization points behind the last command, and no other. */
static int synchronize(struct round *round, enum sync_point point)
{
	struct queues *queues = round->queues;
	uint8_t byte = 0;
	switch (point) {
	case BY_WAIT:
		return QUEUES_CALL(queues, clWaitForEvents, 1, &queues->events[queues_last(queues) - 1]);
	case BY_FINISH:
		return QUEUES_CALL(queues, clFinish, queues->handles[QUEUE_MAIN]);
	case BY_BLOCKING_COMMAND:
		return QUEUES_ENQUEUE(queues, 0, clEnqueueReadBuffer, queues->staging_buffer, CL_TRUE, 0, 1, &byte);
	default:
		return wait_for_callback(round, queues_last(queues));
	}
}

/* The host writes both blocks, one kernel reads both and writes one, and the host reads. */
static int exchange(struct round *round, struct shadow_buffer *target, struct shadow_buffer *source,
		    enum sync_point point)
{
	static const char *const occasions[] = { "after clWaitForEvents", "after clFinish", "after a blocking command",
						 "after the kernel's callback" };
	struct rng *rng = &round->rng;
	struct shadow_buffer *const both[] = { target, source };
	for (size_t i = 0; i < COUNT_OF(both); i++) {
		const struct range range = rng_range(rng, shadow_whole(both[i]));
		shadow_write(round, both[i], range, both[i]->block.pointer + range.offset);
	}
	const struct transform job = { .length = target->block.size,
				       .delay = rng_one_in(rng, 2) ? SLOW_KERNEL_DELAY : 0 };
	int r = shadow_transform(round, target, source, job);
	if (r == 0)
		r = synchronize(round, point);
	for (size_t i = 0; i < COUNT_OF(both) && r == 0; i++)
		shadow_compare(round, both[i], shadow_whole(both[i]), both[i]->block.pointer,
			       (struct check_label){ .check = "exchange", occasions[point] });
	return r < 0 ? r : queues_wait(round->queues);
}

static int wait_until_started(struct queues *queues)
{
	const uint64_t deadline = clock_usec() + MAX_WAIT_FOR_DEVICE;
	cl_int status = CL_QUEUED;
	int r = 0;
	while ((r = queues_status(queues, queues_last(queues), &status)) == 0 && status > CL_RUNNING &&
	       clock_usec() < deadline)
		sched_yield();
	return r;
}

/* Waits until the kernel has changed its first byte. That byte then shows in which passes it was still at work. */
static void write_while_watching(struct round *round, uint8_t *bytes, uint8_t first_byte, struct transform job)
{
	const volatile uint8_t *watched = bytes;
	const uint64_t deadline = clock_usec() + MAX_WAIT_FOR_DEVICE;
	while (*watched == first_byte && clock_usec() < deadline)
		sched_yield();
	uint64_t overlaps = 0;
	job.passes = 1;
	for (uint32_t pass = 0; pass < NEIGHBOUR_PASSES; pass++, job.key++) {
		const uint8_t before = *watched;
		transform_granules(bytes, job, 1, 0, (uint32_t)job.length, 1);
		overlaps += *watched != before;
	}
	round->tally.overlaps += overlaps;
	round->tally.inconclusive += overlaps == 0;
}

/* A side that writes back more than its own bytes undoes the other's work. */
static int write_as_neighbours(struct round *round, struct shadow_buffer *buffer)
{
	const uint32_t granule = round->kind->granule;
	struct transform job = { .length = smaller(buffer->block.size, larger(NEIGHBOUR_BYTES, 4 * (uint64_t)granule)),
				 .granule = granule,
				 .passes = NEIGHBOUR_PASSES };
	const bool watches = memory_kind_can(round->kind, CAN_HOST_WATCH);
	const uint8_t first_byte = buffer->shadow[0];
	struct queues *queues = round->queues;
	if (shadow_transform(round, buffer, NULL, job) < 0 || queues_flush(queues, queues_last(queues)) < 0 ||
	    (!watches && wait_until_started(queues) < 0))
		return -EIO;
	job.key = (uint32_t)rng_next(&round->rng);
	if (watches)
		write_while_watching(round, buffer->block.pointer, first_byte, job);
	else
		transform_granules(buffer->block.pointer, job, 1, 0, (uint32_t)job.length, 1);
	for (uint64_t offset = granule; offset < job.length && trace_is_on(); offset += 2 * (uint64_t)granule)
		trace_host_write(buffer->block.pointer + offset, smaller(granule, job.length - offset));
	transform_granules(buffer->shadow, job, 1, 0, (uint32_t)job.length, 1);
	return shadow_check(
		round, buffer, shadow_whole(buffer),
		(struct check_label){ .check = "neighbours", "after host and device wrote neighbouring bytes" });
}

static int share_round(struct round *round)
{
	const uint64_t size = rng_size(&round->rng, shadow_reserve(round, 2, 256 * KIB + 1));
	struct shadow_buffer buffers[2] = { 0 };
	int r = shadow_create(round, &buffers[0], round->kind, size);
	if (r == 0)
		r = shadow_create(round, &buffers[1], round->kind, size);
	for (uint32_t turn = 0; turn < 2 * SYNC_POINT_COUNT && r == 0; turn++)
		r = exchange(round, &buffers[turn % 2], &buffers[1 - turn % 2], turn / 2);
	/* Granules are counted from the block's start, so that must be the start of one. */
	if (r == 0 && round->kind->granule && (uintptr_t)buffers[0].block.pointer % round->kind->granule == 0)
		r = write_as_neighbours(round, &buffers[0]);
	return shadow_finish_all(round, buffers, COUNT_OF(buffers), r);
}

const struct workload workload_share = {
	.name = "share",
	.summary = "Pass data both ways with no map, and write neighbouring bytes from host and device at once",
	.needs = CAN_BE_SHARED | CAN_HOST_TOUCH,
	.kernels = { shadow_kernels },
	.pinned_kernels = shadow_kernels,
	.run = share_round,
};
