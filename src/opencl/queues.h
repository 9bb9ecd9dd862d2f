/* A queue set: one thread's own command queues and kernel objects, and the commands that it has not yet awaited. */
#pragma once

#include "kernels/receipt.h"
#include "opencl/context.h"

enum {
	QUEUES_MAX_EVENTS = 1100,
	QUEUES_MAX_WAITS = 16,
	QUEUES_MAX_LAUNCHES = 8, /* with receipts, between two collections */
	QUEUES_TABLE_BYTES = 80 * 1024,
	QUEUES_STAGING_BYTES = 64 * 1024,
	QUEUES_DEVICE_BYTES = QUEUES_TABLE_BYTES + QUEUES_STAGING_BYTES + QUEUES_MAX_LAUNCHES * sizeof(struct receipt),
};

/* All but the first are created when they are first selected. */
enum queue {
	QUEUE_MAIN,
	QUEUE_SECOND,
	QUEUE_THIRD,
	QUEUE_UNORDERED, /* out of order, if the device has such queues */
	QUEUE_COUNT,
};

/* Names a command until the next queues_wait(). Zero names none. */
typedef uint32_t command_id;

struct pending_command {
	const char *call;
	cl_command_type type; /* what its event must report, or 0 if that is not checked */
	enum queue queue;
};

struct pending_launch {
	const char *kernel;
	struct launch launch;
};

/* Where the next command goes, and what it waits for. The one after it goes to the main queue again. */
struct next_command {
	enum queue queue;
	bool needs_no_event; /* on the main queue; that is cheaper, and another path through the driver */
	uint32_t wait_count;
	cl_event waits[QUEUES_MAX_WAITS];
};

struct queues {
	struct context *context;
	struct activity *activity;
	uint32_t number; /* no other queue set of the context has it; at most MAX_THREADS */
	cl_command_queue handles[QUEUE_COUNT];
	struct next_command next;
	/* Two objects a kernel: NVIDIA's driver refuses a cl_mem for an argument that has held an SVM pointer. */
	cl_kernel kernels[2 * MAX_KERNELS];
	uint32_t nonce;
	/* Some drivers allocate late. While this is set, a lack of resources is a refusal, -ENOMEM, and no failure. */
	bool first_use;
	/* An enqueue that gives this error is left to the caller to report, as -EAGAIN. */
	cl_int expected_error;

	/* Plain buffers, so that what reports on SVM does not depend on it. */
	cl_mem receipt_buffer;
	cl_mem table_buffer;
	cl_mem staging_buffer; /* the host reads blocks that it has no access to through this */

	cl_event events[QUEUES_MAX_EVENTS];
	struct pending_command commands[QUEUES_MAX_EVENTS];
	uint32_t event_count;
	bool ends_without_event; /* the main queue's last command has none, so a wait needs a marker */

	struct pending_launch launches[QUEUES_MAX_LAUNCHES];
	uint32_t launch_count;
	struct receipt receipts[QUEUES_MAX_LAUNCHES];
	_Alignas(8) uint8_t table[QUEUES_TABLE_BYTES];
};

int queues_open(struct queues *queues, struct context *context, struct activity *activity);
int queues_close(struct queues *queues);
/* Makes the queues and the kernel objects anew. */
int queues_renew(struct queues *queues);

int queues_select(struct queues *queues, enum queue queue);
/* Makes the next command wait for an earlier one, whose queue is flushed if it is another. Select first. */
int queues_follow(struct queues *queues, command_id earlier);
void queues_follow_event(struct queues *queues, cl_event event);
int queues_flush(struct queues *queues, command_id command);

/* Checks the status of an enqueue, and keeps the event that it wrote to queues_next_event(). */
int queues_track(struct queues *queues, const char *call, cl_command_type type, cl_int status);
cl_event *queues_next_event(struct queues *queues, const char *call);

int queues_status(struct queues *queues, command_id command, cl_int *status);
/* Waits for one command alone. */
int queues_await(struct queues *queues, command_id command);
/* Sleeps until the last command is over, since some drivers spin in a wait. It is no synchronization point. */
int queues_poll(struct queues *queues);
/* The same with short sleeps, for a kernel after which the device would be idle. */
int queues_poll_often(struct queues *queues);
/* Waits for all that was enqueued, and checks every event. */
int queues_wait(struct queues *queues);

static inline command_id queues_last(const struct queues *queues)
{
	return queues->event_count;
}

static inline cl_event queues_event(const struct queues *queues, command_id command)
{
	return queues->events[command - 1];
}

static inline void queues_report(const struct queues *queues, struct failure *failure)
{
	context_report(queues->context, queues->activity, failure);
}

#define QUEUES_CALL(queues, function, ...) CHECKED((queues)->context, (queues)->activity, function, __VA_ARGS__)
#define QUEUES_CREATE(queues, result, function, ...)                                                                   \
	CHECKED_CREATE((queues)->context, (queues)->activity, result, function, __VA_ARGS__)
#define QUEUES_TRACKED(queues, type, call, function, ...)                                                              \
	queues_track(queues, call, type,                                                                               \
		     function((queues)->handles[(queues)->next.queue], ##__VA_ARGS__, (queues)->next.wait_count,       \
			      (queues)->next.wait_count ? (queues)->next.waits : NULL,                                 \
			      queues_next_event(queues, call)))
/* Supplies the queue, the wait list and the event. `type` is what that event must say of itself, or 0. */
#define QUEUES_ENQUEUE(queues, type, function, ...) QUEUES_TRACKED(queues, type, #function, function, ##__VA_ARGS__)

/* For an extension's functions, which are members of a table. */
#define QUEUES_CALL_VIA(queues, table, function, ...)                                                                  \
	context_check((queues)->context, (queues)->activity,                                                           \
		      (activity_enter_call((queues)->activity, #function), (table)->function(__VA_ARGS__)))
#define QUEUES_ENQUEUE_VIA(queues, type, table, function, ...)                                                         \
	QUEUES_TRACKED(queues, type, #function, (table)->function, __VA_ARGS__)
