/* What the threads of one worker share in the driver: the OpenCL context, its programs and its allocations. */
#pragma once

#include <pthread.h>

#include "model/failure.h"
#include "opencl/target.h"

enum {
	MOST_KERNELS = 64
};

/* Compiled after kernels/pattern.h and kernels/receipt.h. */
struct program_source {
	const char *header;
	const char *body;
	bool shares_atomics_with_host;
};

struct kernel_source {
	const struct program_source *program;
	const char *name;
	size_t job_size;
};

struct built_kernel {
	const struct kernel_source *source;
	cl_program program;
};

struct context {
	const struct target *target;
	cl_context handle;
	/* Where findings go. Any thread may call it. */
	void (*report)(void *listener, const struct failure *failure);
	void *listener;
	/* Set at the first failed call. From then on the specification promises nothing, so nothing is judged or freed.
	 */
	_Atomic bool broken;
	struct failure first_error;

	/* Complete before the threads start. */
	struct built_kernel kernels[MOST_KERNELS];
	size_t kernel_count;

	bool allocates_in_turn; /* one thread at a time in clSVMAlloc and clSVMFree */
	pthread_mutex_t allocation_turn;

	pthread_mutex_t lock;
	void *live_ranges; /* a tsearch() tree of the allocations that have an address */
};

/* The caller has set the target, `report`, its listener and `allocates_in_turn`. */
int context_open(struct context *context, struct activity *activity);
int context_close(struct context *context, struct activity *activity);

/* Adds the thread's workload, kind and round to the finding, and passes it on. */
void context_report(const struct context *context, const struct activity *activity, struct failure *failure);

/* Judges the result of the call that the activity is in. An error is an api_error that breaks the context: -EIO. */
int context_check(struct context *context, struct activity *activity, cl_int status);
/* Reports the failure unless the context is broken already, and breaks it. Returns -EIO. */
int context_break(struct context *context, const struct activity *activity, struct failure *failure);

#define CHECKED(context, activity, function, ...)                                                                      \
	context_check(context, activity, (activity_enter_call(activity, #function), function(__VA_ARGS__)))

/* For the calls that return an object and give their status in the last argument. */
#define CHECKED_CREATE(context, activity, result, function, ...)                                                       \
	__extension__({                                                                                                \
		cl_int created = CL_SUCCESS;                                                                           \
		activity_enter_call(activity, #function);                                                              \
		(result) = function(__VA_ARGS__, &created);                                                            \
		context_check(context, activity, created);                                                             \
	})
