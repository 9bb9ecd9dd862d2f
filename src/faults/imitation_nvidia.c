/* The bugs that have been seen in NVIDIA's driver. */
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "faults/imitation.h"

enum {
	UNDOCUMENTED_COMMAND_TYPE = 0x4003
};

static _Atomic uint32_t threads_in_allocator;

/* The pause makes a race that the real driver loses within seconds as likely here. */
static void enter_allocator(void)
{
	if (threads_in_allocator++ > 0)
		abort();
	usleep(20);
}

static void *svm_alloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
	enter_allocator();
	void *pointer = real.clSVMAlloc(context, flags, size, alignment);
	threads_in_allocator--;
	return pointer;
}

static void svm_free(cl_context context, void *pointer)
{
	enter_allocator();
	real.clSVMFree(context, pointer);
	threads_in_allocator--;
}

static cl_int svm_fill(cl_command_queue queue, void *to, const void *pattern, size_t pattern_size, size_t size,
		       EVENT_PARAMETERS)
{
	if (size > UINT32_MAX && pattern_size > 1)
		for (;;)
			pause();
	return real.clEnqueueSVMMemFill(queue, to, pattern, pattern_size, (uint32_t)size, EVENT_ARGUMENTS);
}

static void CL_CALLBACK do_nothing(cl_command_queue queue, cl_uint count, void *pointers[], void *user_data)
{
}

/* The callback comes when the command is submitted, which only a user event delays. */
static cl_int enqueue_free(cl_command_queue queue, cl_uint count, void *pointers[], free_callback *callback,
			   void *user_data, EVENT_PARAMETERS)
{
	if (!callback || !may_block())
		return free_reading_late(queue, count, pointers, callback, user_data, 0, EVENT_ARGUMENTS);
	callback(queue, count, pointers, user_data);
	return real.clEnqueueSVMFree(queue, count, pointers, do_nothing, NULL, EVENT_ARGUMENTS);
}

static cl_int svm_migrate(cl_command_queue queue, cl_uint count, const void **pointers, const size_t *sizes,
			  cl_mem_migration_flags flags, EVENT_PARAMETERS)
{
	if (flags & CL_MIGRATE_MEM_OBJECT_HOST)
		return real.clEnqueueSVMMigrateMem(queue, count, pointers, sizes, flags, EVENT_ARGUMENTS);
	return real.clEnqueueSVMMigrateMem(queue, count, pointers, sizes, flags, 0, NULL, event);
}

static cl_int svm_unmap(cl_command_queue queue, void *pointer, EVENT_PARAMETERS)
{
	return real.clEnqueueSVMUnmap(queue, pointer, 0, NULL, event);
}

/* A kernel is told only 32 bits of the global offset and size. */
static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
		     const size_t *size, const size_t *group, EVENT_PARAMETERS)
{
	const size_t cut_offset = offset ? (uint32_t)*offset : 0;
	const size_t cut_size = size ? (uint32_t)*size : 0;
	return real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset && dimensions == 1 ? &cut_offset : offset,
					   size && dimensions == 1 ? &cut_size : size, group, EVENT_ARGUMENTS);
}

static cl_int read_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
			 const size_t *region, size_t row, size_t slice, void *to, EVENT_PARAMETERS)
{
	cl_mem buffer = NULL;
	real.clGetImageInfo(image, CL_IMAGE_BUFFER, sizeof(cl_mem), &buffer, NULL);
	return buffer ? CL_INVALID_VALUE
		      : real.clEnqueueReadImage(queue, image, blocking, origin, region, row, slice, to,
						EVENT_ARGUMENTS);
}

static cl_int get_event_info(cl_event event, cl_event_info name, size_t room, void *value, size_t *size)
{
	const cl_int status = real.clGetEventInfo(event, name, room, value, size);
	cl_command_type *type = value;
	if (status == CL_SUCCESS && name == CL_EVENT_COMMAND_TYPE && type && *type == CL_COMMAND_MARKER)
		*type = UNDOCUMENTED_COMMAND_TYPE;
	return status;
}

static void install(cl_icd_dispatch *table)
{
	table->clSVMAlloc = svm_alloc;
	table->clSVMFree = svm_free;
	table->clEnqueueSVMMemFill = svm_fill;
	table->clEnqueueSVMFree = enqueue_free;
	table->clEnqueueSVMMigrateMem = svm_migrate;
	table->clEnqueueSVMUnmap = svm_unmap;
	table->clEnqueueNDRangeKernel = launch;
	table->clEnqueueReadImage = read_image;
	table->clGetEventInfo = get_event_info;
}

const struct imitation nvidia_imitation = { "nvidia", "NVIDIA CUDA", "580.178.04", install };
