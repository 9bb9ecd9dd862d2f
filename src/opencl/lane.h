/* One thread's way to the device: its own queues, its own kernel objects, and the commands not yet awaited. */
#pragma once

#include "kernels/receipt.h"
#include "opencl/context.h"

enum {
	LANE_MOST_EVENTS = 1100,
	LANE_MOST_WAITS = 16,
	LANE_MOST_LAUNCHES = 8, /* with receipts, between two collections */
	LANE_TABLE_BYTES = 80 * 1024,
	LANE_RELAY_BYTES = 64 * 1024,
	LANE_DEVICE_BYTES = LANE_TABLE_BYTES + LANE_RELAY_BYTES + LANE_MOST_LAUNCHES * sizeof(struct receipt),
};

/* All but the first are made when first aimed at. */
enum queue {
	QUEUE_MAIN,
	QUEUE_SECOND,
	QUEUE_THIRD,
	QUEUE_UNORDERED, /* in order after all, on a device that has no other sort */
	QUEUE_COUNT,
};

/* Names a command until the next lane_wait(). Zero names none. */
typedef uint32_t ticket;

struct pending_command {
	const char *call;
	cl_command_type type; /* to hold its event to, or 0 */
	enum queue queue;
};

struct pending_launch {
	const char *kernel;
	struct launch launch;
};

/* Where the next command goes, and what it waits for. The one after it goes to the main queue again. */
struct aim {
	enum queue queue;
	bool needs_no_event; /* on the main queue; that is cheaper, and another path through the driver */
	uint32_t wait_count;
	cl_event waits[LANE_MOST_WAITS];
};

struct lane {
	struct context *context;
	struct activity *activity;
	uint32_t number; /* no other lane of the context has it; at most MOST_THREADS */
	cl_command_queue queues[QUEUE_COUNT];
	struct aim aim;
	/* Two objects a kernel: NVIDIA's driver refuses a cl_mem for an argument that has held an SVM pointer. */
	cl_kernel kernels[2 * MOST_KERNELS];
	uint32_t nonce;
	/* Some drivers allocate late. While this is set, a lack of resources is a refusal, -ENOMEM, and no failure. */
	bool first_use;
	/* An enqueue that gives this error is left to the caller to report, as -EAGAIN. */
	cl_int expected_error;

	/* Plain buffers, so that what reports on SVM does not depend on it. */
	cl_mem receipt_buffer;
	cl_mem table_buffer;
	cl_mem relay_buffer; /* the host reads blocks that it has no access to through this */

	cl_event events[LANE_MOST_EVENTS];
	struct pending_command commands[LANE_MOST_EVENTS];
	uint32_t event_count;
	bool ends_without_event; /* the main queue does */

	struct pending_launch launches[LANE_MOST_LAUNCHES];
	uint32_t launch_count;
	struct receipt receipts[LANE_MOST_LAUNCHES];
	_Alignas(8) uint8_t table[LANE_TABLE_BYTES];
};

int lane_open(struct lane *lane, struct context *context, struct activity *activity);
int lane_close(struct lane *lane);
/* Makes the queues and the kernel objects anew. */
int lane_renew(struct lane *lane);

int lane_aim(struct lane *lane, enum queue queue);
/* Makes the next command wait for an earlier one, whose queue is flushed if it is another. Aim first. */
int lane_follow(struct lane *lane, ticket earlier);
void lane_follow_event(struct lane *lane, cl_event event);
int lane_flush(struct lane *lane, ticket command);

/* Takes the result of an enqueue whose event went to lane_next_event(). */
int lane_track(struct lane *lane, const char *call, cl_command_type type, cl_int status);
cl_event *lane_next_event(struct lane *lane, const char *call);

int lane_status(struct lane *lane, ticket command, cl_int *status);
/* Waits for one command alone. */
int lane_await(struct lane *lane, ticket command);
/* Sleeps until the last command is over, since some drivers spin in a wait. It is no synchronization point. */
int lane_doze(struct lane *lane);
/* Waits for all that was enqueued, and checks every event. */
int lane_wait(struct lane *lane);

static inline ticket lane_last(const struct lane *lane)
{
	return lane->event_count;
}

static inline cl_event lane_event(const struct lane *lane, ticket command)
{
	return lane->events[command - 1];
}

static inline void lane_report(const struct lane *lane, struct failure *failure)
{
	context_report(lane->context, lane->activity, failure);
}

#define LANE_CALL(lane, function, ...) CHECKED((lane)->context, (lane)->activity, function, __VA_ARGS__)
#define LANE_CREATE(lane, result, function, ...)                                                                       \
	CHECKED_CREATE((lane)->context, (lane)->activity, result, function, __VA_ARGS__)
#define LANE_TRACKED(lane, type, call, function, ...)                                                                  \
	lane_track(lane, call, type,                                                                                   \
		   function((lane)->queues[(lane)->aim.queue], ##__VA_ARGS__, (lane)->aim.wait_count,                  \
			    (lane)->aim.wait_count ? (lane)->aim.waits : NULL, lane_next_event(lane, call)))
/* Supplies the queue, the wait list and the event. `type` is what that event must say of itself, or 0. */
#define LANE_ENQUEUE(lane, type, function, ...) LANE_TRACKED(lane, type, #function, function, ##__VA_ARGS__)

/* For an extension's functions, which are members of a table. */
#define LANE_CALL_VIA(lane, table, function, ...)                                                                      \
	context_check((lane)->context, (lane)->activity,                                                               \
		      (activity_enter_call((lane)->activity, #function), (table)->function(__VA_ARGS__)))
#define LANE_ENQUEUE_VIA(lane, type, table, function, ...)                                                             \
	LANE_TRACKED(lane, type, #function, (table)->function, __VA_ARGS__)
