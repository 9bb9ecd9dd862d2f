#include "faults/imitation.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct late_free {
	cl_context context;
	cl_command_queue queue;
	cl_uint count;
	void **callers_array;
	free_callback *callback;
	void *user_data;
	uint32_t delay_usec;
};

cl_icd_dispatch real;
static cl_icd_dispatch imitated;
static const struct imitation *chosen;

static void *finish_free(void *argument)
{
	struct late_free *job = argument;
	usleep(job->delay_usec);
	if (job->callback)
		job->callback(job->queue, job->count, job->callers_array, job->user_data);
	for (cl_uint i = 0; i < job->count && !job->callback; i++) {
		if (!job->callers_array[i])
			fault_log("leaked a block");
		real.clSVMFree(job->context, job->callers_array[i]);
	}
	real.clReleaseContext(job->context);
	free(job);
	return NULL;
}

static void CL_CALLBACK start_free(cl_command_queue queue, cl_uint count, void *pointers[], void *user_data)
{
	struct late_free *job = user_data;
	pthread_t thread;
	if (job->delay_usec == 0)
		finish_free(job);
	else if (pthread_create(&thread, NULL, finish_free, job) != 0 || pthread_detach(thread) != 0)
		abort();
}

cl_int free_reading_late(cl_command_queue queue, cl_uint count, void *pointers[], free_callback *callback,
			 void *user_data, uint32_t delay_usec, EVENT_PARAMETERS)
{
	struct late_free *job = allocate_zeroed(sizeof *job);
	*job = (struct late_free){ NULL, queue, count, pointers, callback, user_data, delay_usec };
	real.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &job->context, NULL);
	real.clRetainContext(job->context);
	if (real.clEnqueueSVMFree(queue, count, pointers, start_free, job, EVENT_ARGUMENTS) != CL_SUCCESS)
		abort();
	return CL_SUCCESS;
}

/* Replaces a sub-buffer by its buffer, and moves the origin to match. */
static void leave_sub_buffer(cl_mem *buffer, size_t origin[3])
{
	cl_mem parent = NULL;
	size_t offset = 0;
	real.clGetMemObjectInfo(*buffer, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, NULL);
	real.clGetMemObjectInfo(*buffer, CL_MEM_OFFSET, sizeof offset, &offset, NULL);
	*buffer = parent ? parent : *buffer;
	origin[0] += offset;
}

/* PoCL 3.1 crashes if either buffer is a sub-buffer, and the drivers that it poses as do not. */
static cl_int copy_rectangle(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
			     const size_t *to_origin, const size_t *region, size_t from_row, size_t from_slice,
			     size_t to_row, size_t to_slice, EVENT_PARAMETERS)
{
	size_t origins[2][3];
	leave_sub_buffer(&from, memcpy(origins[0], from_origin, sizeof origins[0]));
	leave_sub_buffer(&to, memcpy(origins[1], to_origin, sizeof origins[1]));
	return real.clEnqueueCopyBufferRect(queue, from, to, origins[0], origins[1], region, from_row, from_slice,
					    to_row, to_slice, EVENT_ARGUMENTS);
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, size_t room, void *value, size_t *size)
{
	return name == CL_PLATFORM_NAME ? answer(chosen->platform, strlen(chosen->platform) + 1, room, value, size)
					: real.clGetPlatformInfo(platform, name, room, value, size);
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t room, void *value, size_t *size)
{
	return name == CL_DRIVER_VERSION ? answer(chosen->version, strlen(chosen->version) + 1, room, value, size)
					 : imitated.clGetDeviceInfo(device, name, room, value, size);
}

void install_imitation(cl_icd_dispatch *table)
{
	static const struct imitation *const imitations[] = { &nvidia_imitation, &rocm_imitation, &intel_imitation };
	static cl_icd_dispatch with_names;
	const char *name = getenv("DISGUISE_DRIVER");
	if (!name)
		return;
	for (size_t i = 0; i < COUNT_OF(imitations); i++)
		if (strcmp(imitations[i]->name, name) == 0)
			chosen = imitations[i];
	if (!chosen) {
		fprintf(stderr, "DISGUISE_DRIVER must be nvidia, rocm or intel\n");
		exit(EXIT_FAILURE);
	}
	real = *table;
	table->clEnqueueCopyBufferRect = copy_rectangle;
	chosen->install(table);
	imitated = *table;
	table->clGetPlatformInfo = get_platform_info;
	table->clGetDeviceInfo = get_device_info;
	with_names = *table;
	driver = &with_names;
}
