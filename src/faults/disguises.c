/*
 * Not faults: a CPU device posing as other hardware, so that what svmsoak does for cards is tested without one.
 * With these variables, here and in the layer's other files, it seems to have:
 *
 *   DISGUISE_CARD_BYTES, DISGUISE_SERIAL  memory of its own of that size, and a UUID
 *   DISGUISE_NAME, DISGUISE_PLATFORM      that name; a platform of that name, such as NVIDIA CUDA
 *   DISGUISE_SVM                          those SVM capability bits
 *   DISGUISE_MAX_ALLOCATION               that largest allocation, which lets `large` run on a few MiB
 *   DISGUISE_HOST_ATOMICS=1               atomics that it can share with the host
 *   DISGUISE_PINNED=1                     cl_nv_create_buffer
 *   DISGUISE_ONE_CONTEXT=1                an exclusive compute mode, which refuses a second context
 *   DISGUISE_DRIVER                       the known bugs of nvidia, rocm or intel
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "faults/layer.h"

uint64_t device_number(cl_device_id device)
{
	cl_platform_id platform = NULL;
	cl_device_id all[64];
	cl_uint count = 0;
	driver->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
	driver->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, COUNT_OF(all), all, &count);
	for (cl_uint i = 0; i < count && i < COUNT_OF(all); i++)
		if (all[i] == device)
			return i;
	return 0;
}

/* A discrete GPU with the given amount of memory. Its UUID is the number in DISGUISE_SERIAL, and then its own. */
static cl_int describe_card(cl_device_id device, cl_device_info name, cl_ulong memory, size_t room, void *value,
			    size_t *size)
{
	static const char extensions[] = "cl_khr_device_uuid cl_khr_int64_base_atomics cl_khr_int64_extended_atomics";
	switch (name) {
	case CL_DEVICE_TYPE:
		return answer(&(cl_device_type){ CL_DEVICE_TYPE_GPU }, sizeof(cl_device_type), room, value, size);
	case CL_DEVICE_HOST_UNIFIED_MEMORY:
		return answer(&(cl_bool){ CL_FALSE }, sizeof(cl_bool), room, value, size);
	case CL_DEVICE_GLOBAL_MEM_SIZE:
		return answer(&memory, sizeof memory, room, value, size);
	case CL_DEVICE_EXTENSIONS:
		return answer(extensions, sizeof extensions, room, value, size);
	case CL_DEVICE_UUID_KHR:
		return answer((uint64_t[]){ fault_setting("DISGUISE_SERIAL", 1), device_number(device) },
			      CL_UUID_SIZE_KHR, room, value, size);
	default:
		return driver->clGetDeviceInfo(device, name, room, value, size);
	}
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t room, void *value, size_t *size)
{
	const char *device_name = getenv("DISGUISE_NAME");
	if (name == CL_DEVICE_NAME && device_name)
		return answer(device_name, strlen(device_name) + 1, room, value, size);
	const cl_device_svm_capabilities svm = fault_setting("DISGUISE_SVM", UINT64_MAX);
	if (name == CL_DEVICE_SVM_CAPABILITIES && svm != UINT64_MAX)
		return answer(&svm, sizeof svm, room, value, size);
	static const cl_name_version scope = { CL_MAKE_VERSION(3, 0, 0), "__opencl_c_atomic_scope_all_devices" };
	if (name == CL_DEVICE_OPENCL_C_FEATURES && fault_setting("DISGUISE_HOST_ATOMICS", 0))
		return answer(&scope, sizeof scope, room, value, size);
	if (name == CL_DEVICE_EXTENSIONS && (fault_is("refused-ptx") || fault_is("ignored-ptx")))
		return answer("cl_nv_compiler_options", sizeof "cl_nv_compiler_options", room, value, size);
	const cl_ulong largest = fault_setting("DISGUISE_MAX_ALLOCATION", 0);
	if (name == CL_DEVICE_MAX_MEM_ALLOC_SIZE && largest)
		return answer(&largest, sizeof largest, room, value, size);
	const cl_ulong memory = fault_setting("DISGUISE_CARD_BYTES", 0);
	return memory ? describe_card(device, name, memory, room, value, size)
		      : driver->clGetDeviceInfo(device, name, room, value, size);
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, size_t room, void *value, size_t *size)
{
	const char *platform_name = getenv("DISGUISE_PLATFORM");
	return name == CL_PLATFORM_NAME && platform_name
		       ? answer(platform_name, strlen(platform_name) + 1, room, value, size)
		       : driver->clGetPlatformInfo(platform, name, room, value, size);
}

/* As NVIDIA's exclusive compute mode does, but for the life of the process. */
static cl_context create_one_context(const cl_context_properties *properties, cl_uint count,
				     const cl_device_id *devices,
				     void (*notify)(const char *, const void *, size_t, void *), void *user_data,
				     cl_int *status)
{
	static _Atomic uint32_t contexts;
	if (contexts++ == 0)
		return driver->clCreateContext(properties, count, devices, notify, user_data, status);
	*status = CL_INVALID_DEVICE;
	return NULL;
}

void install_disguises(cl_icd_dispatch *table)
{
	if (fault_setting("DISGUISE_ONE_CONTEXT", 0))
		table->clCreateContext = create_one_context;
	table->clGetPlatformInfo = get_platform_info;
	table->clGetDeviceInfo = get_device_info;
}
