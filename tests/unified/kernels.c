/* A launch opens the allocations that its kernel has been told of, and no others. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "unified.h"

enum {
	MAX_PARAMETERS = 64
};

/* The lock guards only the list: one thread at a time may use a kernel. */
struct reach {
	cl_kernel kernel;
	struct reach *next;
	const void *arguments[MAX_PARAMETERS];
	const void **listed;
	size_t listed_count;
	bool is_indirect;
	uint32_t retained;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct reach *reaches;

static struct reach **find_link(cl_kernel kernel)
{
	struct reach **link = &reaches;
	while (*link && (*link)->kernel != kernel)
		link = &(*link)->next;
	return link;
}

static struct reach *reach_of(cl_kernel kernel)
{
	pthread_mutex_lock(&lock);
	struct reach **link = find_link(kernel);
	if (!*link) {
		*link = allocate_zeroed(sizeof **link);
		(*link)->kernel = kernel;
	}
	struct reach *reach = *link;
	pthread_mutex_unlock(&lock);
	return reach;
}

static cl_int release_kernel(cl_kernel kernel)
{
	pthread_mutex_lock(&lock);
	struct reach **link = find_link(kernel);
	struct reach *reach = *link;
	if (reach && reach->retained) {
		reach->retained--;
	} else if (reach) {
		*link = reach->next;
		free(reach->listed);
		free(reach);
	}
	pthread_mutex_unlock(&lock);
	return driver->clReleaseKernel(kernel);
}

static cl_int retain_kernel(cl_kernel kernel)
{
	reach_of(kernel)->retained++;
	return driver->clRetainKernel(kernel);
}

static void replace_list(struct reach *reach, const void *pointers, size_t count)
{
	free(reach->listed);
	reach->listed = allocate_zeroed(count * sizeof(void *));
	reach->listed_count = count;
	if (count)
		memcpy(reach->listed, pointers, count * sizeof(void *));
}

static cl_kernel clone_kernel(cl_kernel kernel, cl_int *status)
{
	cl_kernel clone = driver->clCloneKernel(kernel, status);
	if (!clone)
		return NULL;
	const struct reach *original = reach_of(kernel);
	struct reach *reach = reach_of(clone);
	memcpy(reach->arguments, original->arguments, sizeof reach->arguments);
	replace_list(reach, original->listed, original->listed_count);
	reach->is_indirect = original->is_indirect;
	return clone;
}

static cl_int remember_argument(cl_int status, cl_kernel kernel, cl_uint index, const void *pointer)
{
	if (status == CL_SUCCESS && index < MAX_PARAMETERS)
		reach_of(kernel)->arguments[index] = pointer;
	return status;
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
	return remember_argument(driver->clSetKernelArg(kernel, index, size, value), kernel, index, NULL);
}

static cl_int set_svm_argument(cl_kernel kernel, cl_uint index, const void *pointer)
{
	return remember_argument(driver->clSetKernelArgSVMPointer(kernel, index, pointer), kernel, index, pointer);
}

/* A CPU's kernels reach all memory, so the driver need hear of neither the list nor the switch. */
static cl_int set_exec_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void *value)
{
	if (name != KERNEL_INDIRECT_ACCESS && name != CL_KERNEL_EXEC_INFO_SVM_PTRS)
		return driver->clSetKernelExecInfo(kernel, name, size, value);
	if (!value || (name == KERNEL_INDIRECT_ACCESS ? size != sizeof(cl_bool) : size % sizeof(void *) != 0))
		return CL_INVALID_VALUE;
	struct reach *reach = reach_of(kernel);
	if (name == KERNEL_INDIRECT_ACCESS) {
		reach->is_indirect = *(const cl_bool *)value && !fault_is("ignored-indirect-switch");
		return CL_SUCCESS;
	}
	replace_list(reach, value, fault_is("ignored-pointer-list") ? 0 : size / sizeof(void *));
	return CL_SUCCESS;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
		     const size_t *grid, const size_t *group, EVENT_PARAMETERS)
{
	const struct reach *reach = reach_of(kernel);
	struct lease lease = { 0 };
	for (size_t i = 0; i < MAX_PARAMETERS; i++)
		if (reach->arguments[i])
			lease_add(&lease, reach->arguments[i], USE_UNKNOWN);
	for (size_t i = 0; i < reach->listed_count; i++)
		lease_add(&lease, reach->listed[i], USE_UNKNOWN);
	if (reach->is_indirect)
		lease_add_indirect(&lease);

	cl_event command = NULL;
	const cl_int status = driver->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, grid, group, wait_count,
							     wait_list, &command);
	return lease_hand_over(&lease, status, command, event);
}

static cl_int launch_task(cl_command_queue queue, cl_kernel kernel, EVENT_PARAMETERS)
{
	const size_t one = 1;
	return launch(queue, kernel, 1, NULL, &one, &one, EVENT_ARGUMENTS);
}

void install_kernels(cl_icd_dispatch *table)
{
	table->clReleaseKernel = release_kernel;
	table->clRetainKernel = retain_kernel;
	table->clCloneKernel = clone_kernel;
	table->clEnqueueTask = launch_task;
	table->clSetKernelArg = set_argument;
	table->clSetKernelArgSVMPointer = set_svm_argument;
	table->clSetKernelExecInfo = set_exec_info;
	table->clEnqueueNDRangeKernel = launch;
}
