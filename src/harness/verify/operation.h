/* Runs one arithmetic operation on all compute units, which must agree with each other and with the host. */
#pragma once

#include "harness/round.h"
#include "harness/verify/votes.h"

#define BILLION UINT64_C(1000000000)

enum operation_need {
	NEEDS_NOTHING,
	NEEDS_DOUBLES,
	NEEDS_HALVES,
	NEEDS_PTX,
};

struct operation {
	const char *name;
	const struct kernel_source *kernel;
	uint32_t code;   /* for the kernel */
	uint32_t number; /* no other operation has it; below MAX_OPERATIONS */
	enum operation_need need;
	uint32_t max_repeats;  /* odd */
	uint32_t work;         /* operations of one work-item in one repeat; a multiply-add is two */
	uint32_t host_samples; /* how many items of a launch the host checks; 0 if no accuracy is specified */
	/* Optional. Sets the job's masks. */
	void (*choose_operands)(const struct operation *operation, struct operation_job *job, struct rng *rng);
	/* Whether the sample is within the specified error. Gives the host's result either way. */
	bool (*host_agrees)(const struct operation *operation, const struct operation_job *job, uint32_t item,
			    uint64_t sample, uint64_t *expected);
};

struct operation_launch {
	const struct operation *operation;
	struct operation_job job;
	uint32_t tiles;
	uint64_t began;
};

/* Its kernel has been prepared. */
bool operation_is_available(const struct operation *operation, const struct context *context);

/* Launches one work-group a compute unit, for about `usec` if it has the device to itself. Nothing may be pending. */
int operation_start(struct round *round, const struct operation *operation, uint64_t usec,
		    struct operation_launch *launch);
/* Sleeps until the launch is over, and verifies it. A wrong result is reported, and gives -EBADMSG. */
int operation_finish(struct round *round, const struct operation_launch *launch);

/*
 * Fills the device with the operation, one thread at a time, until a launch has lasted about `usec` and all compute
 * units have had a part. Gives the verified operations a second of the last launch.
 */
int operation_run(struct round *round, const struct operation *operation, uint64_t usec, uint64_t *rate);

/* Does and verifies one whole item in each work-item, and leaves its job and results in the table for other kernels. */
int operation_make_table(struct round *round, const struct operation *operation);

/* Enough for every compute unit to get several, whatever their order. */
uint32_t tiles_to_fill_device(const struct target *target);
/* Enqueues a read of what so many tiles leave, into queues->table. */
int tile_results_read(struct queues *queues, uint32_t tiles);

/* The compute units that the launches of one test have reached. Starts as zero. */
struct coverage {
	struct unit_set units;
	uint32_t launches;
};

/*
 * Adds the launch whose results were read last. Returns 0 if all units have been reached or the device does not tell,
 * and -EAGAIN for another launch. After too many that is reported, and gives -EBADMSG; it is only inconclusive if other
 * work may have been in the way.
 */
int coverage_add(struct round *round, struct coverage *coverage, const char *test, uint32_t tiles);
