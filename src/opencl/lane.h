/* One thread's way to the device: its own in-order queue, its own kernel objects, and the commands not yet awaited. */
#pragma once

#include "kernels/receipt.h"
#include "opencl/context.h"

enum {
	LANE_MOST_EVENTS = 1100,
	LANE_MOST_LAUNCHES = 4, /* between two waits */
	LANE_TABLE_BYTES = 80 * 1024,
	LANE_RELAY_BYTES = 64 * 1024,
	LANE_DEVICE_BYTES = LANE_TABLE_BYTES + LANE_RELAY_BYTES + LANE_MOST_LAUNCHES * sizeof(struct receipt),
};

struct pending_command {
	const char *call;
	cl_command_type type; /* to hold its event to, or 0 */
};

struct pending_launch {
	const char *kernel;
	struct launch launch;
};

struct lane {
	struct context *context;
	struct activity *activity;
	cl_command_queue queue;
	/* Two objects a kernel: NVIDIA's driver refuses a cl_mem for an argument that has held an SVM pointer. */
	cl_kernel kernels[2 * MOST_KERNELS];
	uint32_t nonce;
	/* Some drivers allocate late. While this is set, a lack of resources is a refusal, -ENOMEM, and no failure. */
	bool first_use;

	/* Plain buffers, so that what reports on SVM does not depend on it. */
	cl_mem receipt_buffer;
	cl_mem table_buffer;
	cl_mem relay_buffer; /* the host reads blocks that it has no access to through this */

	cl_event events[LANE_MOST_EVENTS];
	struct pending_command commands[LANE_MOST_EVENTS];
	uint32_t event_count;

	struct pending_launch launches[LANE_MOST_LAUNCHES];
	uint32_t launch_count;
	struct receipt receipts[LANE_MOST_LAUNCHES];
	_Alignas(8) uint8_t table[LANE_TABLE_BYTES];
};

int lane_open(struct lane *lane, struct context *context, struct activity *activity);
int lane_close(struct lane *lane);
/* Makes the queue and the kernel objects anew. */
int lane_renew(struct lane *lane);

/* Takes the result of an enqueue whose event went to lane_next_event(). */
int lane_track(struct lane *lane, const char *call, cl_command_type type, bool refusable, cl_int status);
cl_event *lane_next_event(struct lane *lane, const char *call);

/* Waits for all that was enqueued, and checks every event. */
int lane_wait(struct lane *lane);

static inline void lane_report(const struct lane *lane, struct failure *failure)
{
	context_report(lane->context, lane->activity, failure);
}

#define LANE_CALL(lane, function, ...) CHECKED((lane)->context, (lane)->activity, function, __VA_ARGS__)
#define LANE_CREATE(lane, result, function, ...)                                                                       \
	CHECKED_CREATE((lane)->context, (lane)->activity, result, function, __VA_ARGS__)
#define LANE_TRACKED(lane, type, refusable, function, ...)                                                             \
	lane_track(lane, #function, type, refusable,                                                                   \
		   function((lane)->queue, __VA_ARGS__, 0, NULL, lane_next_event(lane, #function)))
/* Supplies the queue, the wait list and the event. `type` is what that event must say of itself, or 0. */
#define LANE_ENQUEUE(lane, type, function, ...) LANE_TRACKED(lane, type, false, function, __VA_ARGS__)
/* For the commands that may be a block's first use. */
#define LANE_ENQUEUE_REFUSABLE(lane, function, ...) LANE_TRACKED(lane, 0, true, function, __VA_ARGS__)
