/* What the threads of one worker share in the driver: the OpenCL context, its programs and its allocations. */
#pragma once

#include <pthread.h>

#include "model/failure.h"
#include "opencl/target.h"

enum {
	MAX_KERNELS = 64
};

enum dialect {
	DIALECT_CLASSIC, /* OpenCL C 1.x */
	DIALECT_RICHEST, /* with a macro for each optional feature that the device has */
	DIALECT_HOST_ATOMICS,
};

/* Inline PTX, NVIDIA's assembly language, is built on trial with -DHAS_PTX. A driver may refuse it. */
enum ptx_use {
	PTX_NONE,
	PTX_OPTIONAL, /* if refused, the program is built without */
	PTX_REQUIRED, /* if refused, there is no program */
	PTX_SM_90A,   /* required, and with instructions that only the target sm_90a has */
};

enum program_origin {
	PROGRAM_FROM_SOURCE,
	PROGRAM_FROM_BINARY, /* of a build from source; there is no program if the driver gives none */
	PROGRAM_LINKED,      /* compiled and then linked; there is no program without a linker */
};

/* Compiled after kernels/pattern.h and kernels/receipt.h. */
struct program_source {
	const char *header;
	const char *body;
	enum dialect dialect;
	/* If not zero, every launch has this many work-groups, of the largest size that all its kernels allow. */
	uint32_t widest_groups;
	enum ptx_use ptx;
	const char *options; /* more for the compiler, or NULL */
	enum program_origin origin;
};

struct queues;

/* In a list of parameters' sizes. */
enum {
	POINTER_PARAMETER = UINT8_MAX
};

struct kernel_source {
	const struct program_source *program;
	const char *name;
	size_t job_size;
	/* For a kernel whose whole output the host compares. It uses no shared buffer, so it can run on any queue. */
	bool gives_no_receipt;
	const uint8_t *more_parameters; /* the sizes of those after the job, ending with 0 */
	/* For a kernel without the common parameters: launches it with nothing to do, in each shape, and waits. */
	int (*launch_idle)(struct queues *queues, const struct kernel_source *kernel);
};

struct built_kernel {
	const struct kernel_source *source;
	cl_program program; /* NULL if it requires PTX and that was refused */
	uint32_t group_size;
	bool has_ptx;
};

struct context {
	const struct target *target;
	cl_context handle;
	/* Where findings go. Any thread may call it. */
	void (*report)(void *listener, const struct failure *failure);
	void *listener;
	/* Set at the first failed call. OpenCL promises nothing after that, so nothing more is checked or freed. */
	_Atomic bool broken;
	struct failure first_error;
	struct context *main_context; /* for a secondary context: an error here marks that one as broken too */

	/* One thread at a time may add one, while others use the rest. */
	struct built_kernel kernels[MAX_KERNELS];
	_Atomic size_t kernel_count;

	bool avoids_known_bugs;     /* from the plan; others ask context_avoids() */
	quirk_set disproved_quirks; /* a probe has found that this version of the driver lacks them */

	pthread_mutex_t lock;
	void *live_ranges; /* a tsearch() tree of the allocations that have an address */
};

/*
 * The caller has set the target, `report`, its listener and `avoids_known_bugs`. With `may_be_refused`, the error of
 * a card that allows only one context, as in NVIDIA's exclusive compute mode, is no failure: -EBUSY.
 */
int context_open(struct context *context, struct activity *activity, bool may_be_refused);
int context_close(struct context *context, struct activity *activity);

quirk_set context_avoided_quirks(const struct context *context);
/* Whether the driver has this quirk, and the plan says to work round it. */
bool context_avoids(const struct context *context, const char *quirk);
/* For a failure that is exactly the quirk's symptom: makes it a warning that names the quirk, if that is avoided. */
void context_excuse(const struct context *context, const char *quirk, struct failure *failure);

/*
 * Where a kernel's objects share state, one thread at a time may set a pointer argument and launch. Locking again does
 * nothing. The launch unlocks, and so does a wait or a broken context.
 */
void context_lock_arguments(const struct context *context, struct activity *activity);
void context_unlock_arguments(void);

/* Adds the thread's workload, kind and round to the finding, and passes it on. */
void context_report(const struct context *context, const struct activity *activity, struct failure *failure);

/* The same, even if the context is broken: for a finding that was made before that. */
void context_deliver(const struct context *context, const struct activity *activity, struct failure *failure);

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
