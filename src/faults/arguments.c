/* Faults of a kernel's arguments, and of its list of indirect pointers. */
#include <stdlib.h>
#include <string.h>

#include "faults/layer.h"

/* CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL */
#define USM_POINTERS 0x4203

enum {
	WIDE_VECTOR = 64,
	MAX_PARAMETERS = 64,
};

static cl_icd_dispatch inner;

/* Of the kernel that this thread has worked on last. */
static _Thread_local struct {
	cl_kernel kernel;
	uint64_t svm_parameters; /* a bit for each that has held an SVM pointer */
	bool is_refused;
	uint8_t *first_listed;
	uint8_t *last_listed;
} current;

/* A kernel that has lost its list of SVM pointers, and the first of those. */
static _Thread_local struct unlisted {
	cl_kernel kernel;
	uint8_t *pointer;
} unlisted;

static void switch_to_kernel(cl_kernel kernel)
{
	if (current.kernel != kernel)
		memset(&current, 0, sizeof current);
	current.kernel = kernel;
}

static bool has_held_svm(cl_uint index)
{
	return index < MAX_PARAMETERS && (current.svm_parameters >> index & 1);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
	switch_to_kernel(kernel);
	uint8_t altered[WIDE_VECTOR];
	if (value && size == sizeof altered && fault_fires("wrong-vector-argument")) {
		memcpy(altered, value, size);
		altered[size - 1] ^= 0x01;
		value = altered;
	}
	if (value && size == sizeof(cl_mem) && has_held_svm(index)) {
		if (!*(const cl_mem *)value && fault_fires("ignored-null-argument"))
			return CL_SUCCESS;
		current.is_refused |= fault_fires("refused-rebinding");
	}
	return inner.clSetKernelArg(kernel, index, size, value);
}

static cl_int set_svm_argument(cl_kernel kernel, cl_uint index, const void *pointer)
{
	switch_to_kernel(kernel);
	if (!pointer && has_held_svm(index) && fault_fires("ignored-null-argument"))
		return CL_SUCCESS;
	current.svm_parameters |= pointer && index < MAX_PARAMETERS ? UINT64_C(1) << index : 0;
	const size_t offset = fault_is("interior-argument-at-base") ? allocation_offset(pointer) : 0;
	if (offset && fault_fires("interior-argument-at-base"))
		pointer = (const uint8_t *)pointer - offset;
	return inner.clSetKernelArgSVMPointer(kernel, index, pointer);
}

static cl_int set_exec_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void *value)
{
	switch_to_kernel(kernel);
	if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS && size >= sizeof(void *)) {
		uint8_t *const volatile *list = value;
		const size_t count = size / sizeof *list;
		current.last_listed = list[fault_fires("overread-pointer-list") ? count : count - 1];
		current.first_listed = list[0];
	}
	if (name == USM_POINTERS && current.first_listed && fault_fires("usm-list-replaces-svm-list"))
		unlisted = (struct unlisted){ kernel, current.first_listed };
	return inner.clSetKernelExecInfo(kernel, name, size, value);
}

static cl_kernel clone_kernel(cl_kernel kernel, cl_int *status)
{
	switch_to_kernel(kernel);
	cl_kernel clone = inner.clCloneKernel(kernel, status);
	if (current.first_listed && fault_fires("clone-loses-pointer-list"))
		unlisted = (struct unlisted){ clone, current.first_listed };
	return clone;
}

static uint8_t *overlooked_pointer(cl_kernel kernel)
{
	if (kernel == unlisted.kernel)
		return unlisted.pointer;
	const bool may_overlook =
		fault_is("ignored-pointer-list") && may_block() && allocation_room(current.last_listed);
	return may_overlook && fault_fires("ignored-pointer-list") ? current.last_listed : NULL;
}

/* What a kernel writes to memory that the driver has overlooked never comes back from the device. */
static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
		     const size_t *grid, const size_t *group, EVENT_PARAMETERS)
{
	switch_to_kernel(kernel);
	if (current.is_refused)
		return CL_INVALID_KERNEL_ARGS;
	uint8_t *overlooked = overlooked_pointer(kernel);
	const size_t size = overlooked ? allocation_room(overlooked) : 0;
	void *before = size ? allocate_zeroed(size) : NULL;
	cl_int status = before ? copy_now(queue, before, overlooked, size) : CL_SUCCESS;
	if (status == CL_SUCCESS)
		status = inner.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, grid, group, EVENT_ARGUMENTS);
	if (status == CL_SUCCESS && before)
		status = copy_now(queue, overlooked, before, size);
	free(before);
	return status;
}

static cl_int release_kernel(cl_kernel kernel)
{
	if (kernel == current.kernel)
		switch_to_kernel(NULL);
	if (kernel == unlisted.kernel)
		unlisted.kernel = NULL;
	return inner.clReleaseKernel(kernel);
}

void install_argument_faults(cl_icd_dispatch *table)
{
	inner = *table;
	table->clSetKernelArg = set_argument;
	table->clSetKernelArgSVMPointer = set_svm_argument;
	table->clSetKernelExecInfo = set_exec_info;
	table->clEnqueueNDRangeKernel = launch;
	table->clCloneKernel = clone_kernel;
	table->clReleaseKernel = release_kernel;
}
