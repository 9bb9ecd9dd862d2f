#include <errno.h>
#include <stdlib.h>

#include "opencl/memory.h"

static cl_mem_flags access_flags(const struct block *block)
{
	static const cl_mem_flags flags[] = {
		[KERNELS_READ_WRITE] = CL_MEM_READ_WRITE,
		[KERNELS_READ_ONLY] = CL_MEM_READ_ONLY,
		[KERNELS_WRITE_ONLY] = CL_MEM_WRITE_ONLY,
	};
	return flags[block->access] | block->kind->flags;
}

static void enter_allocator(const struct lane *lane, const char *call)
{
	if (lane->context->allocates_in_turn)
		activity_lock(lane->activity, &lane->context->allocation_turn);
	activity_enter_call(lane->activity, call);
}

static void leave_allocator(const struct lane *lane)
{
	activity_leave_call(lane->activity);
	if (lane->context->allocates_in_turn)
		pthread_mutex_unlock(&lane->context->allocation_turn);
}

static int svm_allocate(struct lane *lane, struct block *block)
{
	enter_allocator(lane, "clSVMAlloc");
	block->pointer = clSVMAlloc(lane->context->handle, access_flags(block), block->size, block->alignment);
	leave_allocator(lane);
	return block->pointer ? 0 : -ENOMEM;
}

static void svm_release(struct lane *lane, const struct block *block)
{
	enter_allocator(lane, "clSVMFree");
	clSVMFree(lane->context->handle, block->pointer);
	leave_allocator(lane);
}

static int buffer_allocate(struct lane *lane, struct block *block)
{
	cl_int status = CL_SUCCESS;
	activity_enter_call(lane->activity, "clCreateBuffer");
	block->buffer = clCreateBuffer(lane->context->handle, access_flags(block), block->size, NULL, &status);
	const bool refused = opencl_lacks_resources(status);
	const int r = context_check(lane->context, lane->activity, refused ? CL_SUCCESS : status);
	return r == 0 && refused ? -ENOMEM : r;
}

static void buffer_release(struct lane *lane, const struct block *block)
{
	LANE_CALL(lane, clReleaseMemObject, block->buffer);
}

static int host_allocate(struct lane *lane, struct block *block)
{
	block->pointer = malloc(block->size);
	return block->pointer ? 0 : -ENOMEM;
}

static void host_release(struct lane *lane, const struct block *block)
{
	free(block->pointer);
}

static const struct memory_kind coarse = {
	.name = "coarse",
	.summary = "Coarse-grain SVM, which the host reaches by map or copy",
	.capabilities = CAN_RUN_KERNELS | CAN_BE_POINTED_AT,
	.device_needs = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER,
	.if_lacking = "the device has no SVM",
	.allocate = svm_allocate,
	.release = svm_release,
};

static const struct memory_kind fine = {
	.name = "fine",
	.summary = "Fine-grain SVM, which the host reaches directly between commands",
	.capabilities = CAN_RUN_KERNELS | CAN_BE_POINTED_AT | CAN_HOST_TOUCH,
	.device_needs = CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
	.if_lacking = "the device has no fine-grain SVM",
	.flags = CL_MEM_SVM_FINE_GRAIN_BUFFER,
	.allocate = svm_allocate,
	.release = svm_release,
};

static const struct memory_kind fine_atomic = {
	.name = "fine-atomic",
	.summary = "Fine-grain SVM with atomics, which the host reaches while a kernel runs",
	.capabilities = CAN_RUN_KERNELS | CAN_BE_POINTED_AT | CAN_HOST_TOUCH | CAN_HOST_RACE,
	.device_needs = CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_ATOMICS,
	.if_lacking = "the device has no fine-grain SVM with atomics",
	.flags = CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS,
	.allocate = svm_allocate,
	.release = svm_release,
};

static const struct memory_kind buffer = {
	.name = "buffer",
	.summary = "Plain buffers, for the memory that SVM cannot cover",
	.capabilities = CAN_RUN_KERNELS,
	.flags = CL_MEM_HOST_NO_ACCESS, /* so the driver keeps no copy in host memory */
	.allocate = buffer_allocate,
	.release = buffer_release,
};

const struct memory_kind *const memory_kinds[] = { &coarse, &fine, &fine_atomic, &buffer, NULL };

const struct memory_kind host_memory = {
	.name = "host",
	.capabilities = CAN_HOST_TOUCH,
	.allocate = host_allocate,
	.release = host_release,
};

const char *memory_kind_obstacle(const struct memory_kind *kind, const struct target *target)
{
	return (target->svm & kind->device_needs) == kind->device_needs ? NULL : kind->if_lacking;
}
