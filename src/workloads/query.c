#include <errno.h>

#include "opencl/allocators.h"
#include "workloads/mirror.h"
#include "workloads/quiz.h"
#include "workloads/workload.h"

enum {
	TRIAL_BYTES = 4096
};

static int quiz_capabilities(struct round *round)
{
	const struct target *target = round->lane->context->target;
	cl_device_svm_capabilities answer[2] = { 0 };
	size_t size = 0;
	if (LANE_CALL(round->lane, clGetDeviceInfo, target->handle, CL_DEVICE_SVM_CAPABILITIES, sizeof answer, answer,
		      &size) < 0)
		return -EIO;
	const cl_device_svm_capabilities svm = answer[0];
	const cl_device_svm_capabilities fine = CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
	quiz_value(round, "capabilities", sizeof svm, size, "the size of CL_DEVICE_SVM_CAPABILITIES");
	quiz_value(round, "capabilities", target->svm, svm, "CL_DEVICE_SVM_CAPABILITIES, asked again,");
	quiz_rule(round, "capabilities", svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER || !svm,
		  "the device has SVM but not coarse-grain SVM, which all others build on");
	quiz_rule(round, "capabilities", svm & fine || !(svm & CL_DEVICE_SVM_ATOMICS),
		  "the device has SVM atomics and no fine-grain memory to use them on");
	return 0;
}

static void expect_no_allocation(struct round *round, const char *check, cl_svm_mem_flags flags, size_t size,
				 cl_uint alignment, const char *request)
{
	struct lane *lane = round->lane;
	allocator_enter(lane);
	void *pointer = QUIZ_CALL(round, clSVMAlloc, lane->context->handle, flags, size, alignment);
	if (pointer)
		QUIZ_CALL(round, clSVMFree, lane->context->handle, pointer);
	allocator_leave(lane);
	quiz_rule(round, check, !pointer, "clSVMAlloc gave memory for %s, where NULL is due", request);
}

/* What the device does not claim must not work either. */
static void quiz_allocator(struct round *round)
{
	const cl_device_svm_capabilities svm = round->lane->context->target->svm;
	const cl_svm_mem_flags fine = CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER;
	if (!(svm & (CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM)))
		expect_no_allocation(round, "alloc_fine", fine, TRIAL_BYTES, 0, "a fine grain that the device lacks");
	if (!(svm & CL_DEVICE_SVM_ATOMICS))
		expect_no_allocation(round, "alloc_atomics", fine | CL_MEM_SVM_ATOMICS, TRIAL_BYTES, 0,
				     "atomics that the device lacks");
	expect_no_allocation(round, "alloc_coarse_atomics", CL_MEM_READ_WRITE | CL_MEM_SVM_ATOMICS, TRIAL_BYTES, 0,
			     "atomics without a fine grain");
	expect_no_allocation(round, "alloc_access", CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, TRIAL_BYTES, 0,
			     "two access flags");
	expect_no_allocation(round, "alloc_size", CL_MEM_READ_WRITE, 0, 0, "no bytes");
	expect_no_allocation(round, "alloc_alignment", CL_MEM_READ_WRITE, TRIAL_BYTES, 24, "an alignment of 24");
}

/* What it claims must: the host writes and reads the kind in the way that its capabilities name. */
static int try_claim(struct round *round)
{
	struct mirror mirror;
	int r = mirror_create(round, &mirror, round->kind, dice_size(&round->dice, TRIAL_BYTES));
	if (r == 0 && memory_kind_can(round->kind, CAN_RUN_KERNELS))
		r = mirror_stir_whole(round, &mirror, 0);
	return mirrors_finish(round, &mirror, 1, r);
}

static int query_round(struct round *round)
{
	const struct memory_kind *kind = round->kind;
	round_reserve(round, 8 * (uint64_t)TRIAL_BYTES);
	int r = try_claim(round);
	if (r < 0 || memory_kind_is(kind, FAMILY_USM))
		return r < 0 ? r : quiz_usm(round);
	if (memory_kind_is(kind, FAMILY_SVM)) {
		r = quiz_capabilities(round);
		quiz_allocator(round);
	}
	if (r == 0 && memory_kind_is(kind, FAMILY_UNIFIED))
		r = quiz_unified_svm(round);
	return r == 0 && memory_kind_can(kind, CAN_RUN_KERNELS) ? quiz_invalid_calls(round) : r;
}

const struct workload workload_query = {
	.name = "query",
	.summary = "Hold the driver's answers against each other and against what works, and make invalid calls",
	.needs = CAN_BE_POINTED_AT,
	.kernels = { mirror_kernels },
	.run = query_round,
};
