/* Each call has exactly one thing wrong, and would stay within our block if the driver took it. */
#include <errno.h>

#include "harness/verify/conformance.h"
#include "harness/verify/shadow_buffer.h"

enum {
	BLOCK_BYTES = 4096
};

#define NO_EVENTS 0, NULL, NULL

struct trial {
	struct round *round;
	cl_command_queue queue;
	uint8_t *pointer;
	bool any_accepted;
};

static bool expect(struct trial *trial, const char *check, cl_int expected, cl_int actual, const char *call)
{
	trial->any_accepted |= actual == CL_SUCCESS;
	conformance_status(trial->round, check, expected, actual, call);
	return actual == CL_SUCCESS;
}

static void try_fills(struct trial *trial)
{
	static const uint8_t pattern[2 * WIDEST_ALIGNMENT];
	static const struct {
		const char *check;
		size_t offset;
		size_t pattern_size;
		size_t length;
		const char *call;
	} fills[] = {
		{ "fill_alignment", 2, 4, 64, "a fill at an address that is no multiple of its pattern's size" },
		{ "fill_length", 0, 8, 60, "a fill whose length is no multiple of its pattern's size" },
		{ "fill_pattern", 0, 3, 96, "a fill with a pattern of 3 bytes" },
		{ "fill_pattern", 0, sizeof pattern, 2 * sizeof pattern, "a fill with a pattern of 256 bytes" },
	};
	for (size_t i = 0; i < COUNT_OF(fills); i++)
		expect(trial, fills[i].check, CL_INVALID_VALUE,
		       CONFORMANCE_CALL(trial->round, clEnqueueSVMMemFill, trial->queue,
					trial->pointer + fills[i].offset, pattern, fills[i].pattern_size,
					fills[i].length, NO_EVENTS),
		       fills[i].call);
}

static int try_fills_and_copies(struct trial *trial, const struct block *block)
{
	try_fills(trial);
	struct round *round = trial->round;
	const size_t length = 2 + rng_below(&round->rng, BLOCK_BYTES / 2 - 2);
	uint8_t *low = trial->pointer;
	uint8_t *high = low + length - 1;
	expect(trial, "copy_overlap", CL_MEM_COPY_OVERLAP,
	       CONFORMANCE_CALL(round, clEnqueueSVMMemcpy, trial->queue, CL_TRUE, high, low, length, NO_EVENTS),
	       "a copy whose destination begins at its source's last byte");
	expect(trial, "copy_overlap", CL_MEM_COPY_OVERLAP,
	       CONFORMANCE_CALL(round, clEnqueueSVMMemcpy, trial->queue, CL_TRUE, low, high, length, NO_EVENTS),
	       "a copy whose source begins at its destination's last byte");
	if (QUEUES_ENQUEUE(round->queues, CL_COMMAND_MARKER, clEnqueueMarkerWithWaitList) < 0)
		return -EIO;
	expect(trial, "wait_list", CL_INVALID_EVENT_WAIT_LIST,
	       CONFORMANCE_CALL(round, clEnqueueSVMMemcpy, trial->queue, CL_TRUE, high + 1, low, length, 0,
				round->queues->events, NULL),
	       "a copy with a wait list and a count of zero");
	return 0;
}

static int try_map_and_migration(struct trial *trial, const struct block *block)
{
	struct round *round = trial->round;
	if (block_can(block, CAN_MIGRATE))
		expect(trial, "migrate_flags", CL_INVALID_VALUE,
		       CONFORMANCE_CALL(round, clEnqueueSVMMigrateMem, trial->queue, 1, (const void **)&trial->pointer,
					NULL, (cl_mem_migration_flags)1 << 20, NO_EVENTS),
		       "a migration with an undefined flag");
	const bool mappable = block_can(block, CAN_BE_MAPPED);
	const cl_map_flags use = mappable ? CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_READ;
	const bool mapped =
		expect(trial, mappable ? "map_flags" : "map_unmappable", CL_INVALID_VALUE,
		       CONFORMANCE_CALL(round, clEnqueueSVMMap, trial->queue, CL_TRUE, use, trial->pointer, BLOCK_BYTES,
					NO_EVENTS),
		       mappable ? "a map that both reads and invalidates" : "a map of a type that cannot be mapped");
	return mapped ? block_unmap(round->queues, (struct place){ block, 0 }) : 0;
}

static int try_kernel_calls(struct trial *trial, const struct block *block)
{
	struct round *round = trial->round;
	const struct target *target = round->queues->context->target;
	const cl_bool yes = CL_TRUE;
	cl_kernel kernel = NULL;
	if (kernel_object(round->queues, shadow_kernels[0], block, &kernel) < 0)
		return -EIO;
	conformance_status(
		round, "argument_index", CL_INVALID_ARG_INDEX,
		CONFORMANCE_CALL(round, clSetKernelArgSVMPointer, kernel, FIRST_EXTRA_PARAMETER + 1, trial->pointer),
		"clSetKernelArgSVMPointer past the last parameter");
	conformance_status(round, "exec_info_name", CL_INVALID_VALUE,
			   CONFORMANCE_CALL(round, clSetKernelExecInfo, kernel, 0, sizeof yes, &yes),
			   "clSetKernelExecInfo with an undefined name");
	if (memory_kind_is(block->kind, FAMILY_SVM))
		conformance_status(round, "exec_info_system",
				   target->svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM ? CL_SUCCESS : CL_INVALID_OPERATION,
				   CONFORMANCE_CALL(round, clSetKernelExecInfo, kernel,
						    CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, sizeof yes, &yes),
				   "turning CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM on");
	return kernel_forget(round->queues, shadow_kernels[0]);
}

/* Calls that were refused must have changed nothing. What one that was taken does is anyone's guess. */
static int run_trial(struct round *round, int (*try_calls)(struct trial *trial, const struct block *block))
{
	struct shadow_buffer buffer;
	int r = shadow_create(round, &buffer, round->kind, BLOCK_BYTES);
	struct trial trial = { round, round->queues->handles[QUEUE_MAIN], buffer.block.pointer, false };
	if (r == 0 && (try_calls(&trial, &buffer.block) < 0 || QUEUES_CALL(round->queues, clFinish, trial.queue) < 0))
		r = -EIO;
	if (trial.any_accepted)
		shadow_free(round, &buffer);
	return shadow_finish_all(round, &buffer, 1, r);
}

int query_invalid_calls(struct round *round)
{
	int r = run_trial(round, try_fills_and_copies);
	if (r == 0)
		r = run_trial(round, try_map_and_migration);
	return r < 0 ? r : run_trial(round, try_kernel_calls);
}
