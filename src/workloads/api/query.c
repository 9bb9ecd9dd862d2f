#include <errno.h>

#include "harness/verify/conformance.h"
#include "harness/verify/shadow_buffer.h"
#include "harness/workload.h"
#include "opencl/allocators.h"

enum {
	TRIAL_BYTES = 4096
};

static int check_capabilities(struct round *round)
{
	const struct target *target = round->queues->context->target;
	cl_device_svm_capabilities answer[2] = { 0 };
	size_t size = 0;
	if (QUEUES_CALL(round->queues, clGetDeviceInfo, target->handle, CL_DEVICE_SVM_CAPABILITIES, sizeof answer,
			answer, &size) < 0)
		return -EIO;
	const cl_device_svm_capabilities svm = answer[0];
	const cl_device_svm_capabilities fine = CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
	conformance_value(round, "capabilities", sizeof svm, size, "the size of CL_DEVICE_SVM_CAPABILITIES");
	conformance_value(round, "capabilities", target->svm, svm, "CL_DEVICE_SVM_CAPABILITIES, asked again,");
	conformance_rule(round, "capabilities", svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER || !svm,
			 "the device has SVM but not coarse-grain SVM, which all others build on");
	conformance_rule(round, "capabilities", svm & fine || !(svm & CL_DEVICE_SVM_ATOMICS),
			 "the device has SVM atomics and no fine-grain memory to use them on");
	return 0;
}

static void expect_no_allocation(struct round *round, const char *check, cl_svm_mem_flags flags, size_t size,
				 cl_uint alignment, const char *request)
{
	struct queues *queues = round->queues;
	allocator_enter(queues);
	void *pointer = CONFORMANCE_CALL(round, clSVMAlloc, queues->context->handle, flags, size, alignment);
	if (pointer)
		CONFORMANCE_CALL(round, clSVMFree, queues->context->handle, pointer);
	allocator_leave(queues);
	conformance_rule(round, check, !pointer, "clSVMAlloc gave memory for %s, where NULL is due", request);
}

/* What the device does not claim must not work either. */
static void try_invalid_allocations(struct round *round)
{
	const cl_device_svm_capabilities svm = round->queues->context->target->svm;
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

/* What the device claims must work: the host writes and reads the kind in the way that its capabilities name. */
static int try_host_access(struct round *round)
{
	struct shadow_buffer buffer;
	int r = shadow_create(round, &buffer, round->kind, rng_size(&round->rng, TRIAL_BYTES));
	if (r == 0 && memory_kind_can(round->kind, CAN_RUN_KERNELS))
		r = shadow_transform_whole(round, &buffer, 0);
	return shadow_finish_all(round, &buffer, 1, r);
}

static int query_round(struct round *round)
{
	const struct memory_kind *kind = round->kind;
	round_reserve(round, 8 * (uint64_t)TRIAL_BYTES);
	int r = try_host_access(round);
	if (r < 0 || memory_kind_is(kind, FAMILY_USM))
		return r < 0 ? r : query_usm(round);
	if (memory_kind_is(kind, FAMILY_SVM)) {
		r = check_capabilities(round);
		try_invalid_allocations(round);
	}
	if (r == 0 && memory_kind_is(kind, FAMILY_UNIFIED))
		r = query_unified_svm(round);
	return r == 0 && memory_kind_can(kind, CAN_RUN_KERNELS) ? query_invalid_calls(round) : r;
}

const struct workload workload_query = {
	.name = "query",
	.summary = "Hold the driver's answers against each other and against what works, and make invalid calls",
	.needs = CAN_BE_POINTED_AT,
	.kernels = { shadow_kernels },
	.run = query_round,
};
