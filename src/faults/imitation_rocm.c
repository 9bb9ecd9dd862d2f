/* What the source of AMD's ROCm runtime says that it does. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "faults/imitation.h"

/* After the header that sets the version of OpenCL. */
#include <CL/cl_ext.h>

enum {
	MAX_OBJECTS = 1024,
	MAX_PARAMETERS = 32,
};

/* The masks have a bit for each parameter. */
struct kernel_object {
	cl_kernel handle;
	cl_program program;
	char name[64];
	uint32_t holds_buffer;
	uint32_t taken_for_svm; /* the same in all objects of one kernel: whichever was set last decides */
	const uint8_t *pointers[MAX_PARAMETERS];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kernel_object objects[MAX_OBJECTS];
static size_t object_count;

/* This thread's buffer over the interior of an allocation. */
static _Thread_local struct {
	cl_mem buffer;
	uint8_t *pointer;
} interior;

/* The caller holds the lock. */
static struct kernel_object *find_object(cl_kernel kernel)
{
	for (size_t i = 0; i < object_count; i++)
		if (objects[i].handle == kernel)
			return &objects[i];
	if (object_count == MAX_OBJECTS)
		abort();
	struct kernel_object *object = &objects[object_count++];
	*object = (struct kernel_object){ .handle = kernel };
	real.clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &object->program, NULL);
	real.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof object->name, object->name, NULL);
	return object;
}

static void note_argument(cl_kernel kernel, cl_uint index, bool is_svm, const void *pointer, bool is_buffer)
{
	const uint32_t bit = UINT32_C(1) << index % MAX_PARAMETERS;
	pthread_mutex_lock(&lock);
	struct kernel_object *object = find_object(kernel);
	object->pointers[index % MAX_PARAMETERS] = pointer;
	object->holds_buffer = (object->holds_buffer & ~bit) | (is_buffer ? bit : 0);
	for (struct kernel_object *other = objects; other < objects + object_count; other++)
		if (other->program == object->program && strcmp(other->name, object->name) == 0)
			other->taken_for_svm = (other->taken_for_svm & ~bit) | (is_svm ? bit : 0);
	pthread_mutex_unlock(&lock);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
	note_argument(kernel, index, false, NULL, size == sizeof(cl_mem) && value && *(const cl_mem *)value);
	return real.clSetKernelArg(kernel, index, size, value);
}

static cl_int set_svm_argument(cl_kernel kernel, cl_uint index, const void *pointer)
{
	const cl_int status = real.clSetKernelArgSVMPointer(kernel, index, pointer);
	if (status == CL_SUCCESS)
		note_argument(kernel, index, true, pointer, false);
	return status;
}

/* SVM that is taken for a buffer becomes its allocation's base. A buffer that is taken for SVM is NULL, and faults. */
static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
		     const size_t *grid, const size_t *group, EVENT_PARAMETERS)
{
	usleep(20); /* lets another thread in, even on one core */
	pthread_mutex_lock(&lock);
	const struct kernel_object object = *find_object(kernel);
	pthread_mutex_unlock(&lock);
	if (object.holds_buffer & object.taken_for_svm)
		return CL_OUT_OF_RESOURCES;
	for (cl_uint i = 0; i < MAX_PARAMETERS; i++)
		if (object.pointers[i] && !(object.taken_for_svm >> i & 1))
			real.clSetKernelArgSVMPointer(kernel, i,
						      object.pointers[i] - allocation_offset(object.pointers[i]));
	return real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, grid, group, EVENT_ARGUMENTS);
}

static cl_int release_kernel(cl_kernel kernel)
{
	pthread_mutex_lock(&lock);
	struct kernel_object *object = find_object(kernel);
	*object = objects[--object_count];
	pthread_mutex_unlock(&lock);
	return real.clReleaseKernel(kernel);
}

static cl_int svm_map(cl_command_queue queue, cl_bool blocking, cl_map_flags use, void *pointer, size_t size,
		      EVENT_PARAMETERS)
{
	if (allocation_offset(pointer) && !(allocation_flags(pointer) & CL_MEM_SVM_FINE_GRAIN_BUFFER))
		return CL_OUT_OF_RESOURCES;
	/* The real unmap would take long. A test is told instead of being made to wait. */
	if (use != CL_MAP_READ)
		fault_log("mapped %zu bytes for writing", size);
	return real.clEnqueueSVMMap(queue, blocking, use, pointer, size, EVENT_ARGUMENTS);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *memory, cl_int *status)
{
	cl_mem buffer = real.clCreateBuffer(context, flags, size, memory, status);
	if ((flags & CL_MEM_USE_HOST_PTR) && allocation_offset(memory)) {
		interior.buffer = buffer;
		interior.pointer = memory;
	}
	return buffer;
}

/* The runtime takes the buffer's pointer for the host copy of the whole allocation, and writes that back there. */
static cl_int release_buffer(cl_mem buffer)
{
	if (buffer == interior.buffer) {
		memmove(interior.pointer, interior.pointer - allocation_offset(interior.pointer),
			allocation_room(interior.pointer));
		interior.buffer = NULL;
	}
	return real.clReleaseMemObject(buffer);
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t room, void *value, size_t *size)
{
	static const char extensions[] = "cl_khr_fp64 cl_khr_int64_base_atomics cl_khr_int64_extended_atomics "
					 "cl_amd_device_attribute_query";
	static const cl_device_topology_amd topology = { .pcie = { .type = CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD,
								   .bus = (cl_char)0xC3,
								   .device = 0x1D,
								   .function = 5 } };
	const cl_bitfield svm = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
	switch (name) {
	case CL_DEVICE_EXTENSIONS:
		return answer(extensions, sizeof extensions, room, value, size);
	case CL_DEVICE_TOPOLOGY_AMD:
		return answer(&topology, sizeof topology, room, value, size);
	case CL_DEVICE_SVM_CAPABILITIES:
		return answer(&svm, sizeof svm, room, value, size);
	case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES:
		return answer(&(cl_bitfield){ CL_QUEUE_PROFILING_ENABLE }, sizeof(cl_bitfield), room, value, size);
	default:
		return real.clGetDeviceInfo(device, name, room, value, size);
	}
}

static void install(cl_icd_dispatch *table)
{
	table->clSetKernelArg = set_argument;
	table->clSetKernelArgSVMPointer = set_svm_argument;
	table->clEnqueueNDRangeKernel = launch;
	table->clReleaseKernel = release_kernel;
	table->clEnqueueSVMMap = svm_map;
	table->clCreateBuffer = create_buffer;
	table->clReleaseMemObject = release_buffer;
	table->clGetDeviceInfo = get_device_info;
	table->clEnqueueBarrierWithWaitList = real.clEnqueueMarkerWithWaitList;
}

const struct imitation rocm_imitation = { "rocm", "AMD Accelerated Parallel Processing", "3581.0 (HSA1.1,LC)",
					  install };
