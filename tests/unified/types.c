/* What platform and device say of the extension. */
#include <stdlib.h>
#include <string.h>

#include "unified.h"

#define EXTENSION "cl_khr_unified_svm"

cl_uint list_types(cl_device_id device, cl_bitfield types[TYPE_COUNT])
{
	cl_device_svm_capabilities svm = 0;
	driver->clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, NULL);
	const cl_bitfield atomics = svm & CL_DEVICE_SVM_ATOMICS ? CONCURRENT_ATOMICS : 0;
	types[TYPE_BY_COPY] = 0x4E05;
	types[TYPE_BY_MAP] = 0x0F19;
	types[TYPE_DIRECT] = 0x5EF9 | atomics;
	types[TYPE_WRITE_ONLY] = 0x0E99;
	types[TYPE_FINE] = 0x1FD9 | atomics;
	types[TYPE_SYSTEM] = 0x5FDB | atomics;
	if (fault_is("contradictory-type"))
		types[TYPE_BY_COPY] |= DEVICE_UNASSOCIATED;
	return svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM ? TYPE_COUNT : TYPE_SYSTEM;
}

/* As list_types(), but it may promise what the pages will not allow. */
static size_t claim_types(cl_device_id device, cl_bitfield types[TYPE_COUNT])
{
	const cl_uint count = list_types(device, types);
	if (fault_is("false-host-access")) {
		types[TYPE_BY_COPY] |= HOST_READ | HOST_WRITE;
		types[TYPE_BY_MAP] |= HOST_READ | HOST_WRITE;
		types[TYPE_WRITE_ONLY] |= HOST_READ;
	}
	return count * sizeof types[0];
}

static cl_version revision(void)
{
	const char *text = getenv("UNIFIED_REVISION");
	if (!text)
		return CL_MAKE_VERSION(0, 9, 0);
	uint32_t parts[3] = { 0 };
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		char *rest = NULL;
		parts[i] = (uint32_t)strtoul(text, &rest, 10);
		text = rest + (*rest == '.');
	}
	return CL_MAKE_VERSION(parts[0], parts[1], parts[2]);
}

/* The driver's answer less its last `dropped` bytes, and then ours. */
static cl_int append(cl_device_id device, cl_device_info name, size_t dropped, const void *more, size_t more_size,
		     size_t room, void *value, size_t *size)
{
	size_t length = 0;
	cl_int status = driver->clGetDeviceInfo(device, name, 0, NULL, &length);
	if (status != CL_SUCCESS)
		return status;
	uint8_t *whole = allocate_zeroed(length + more_size);
	status = driver->clGetDeviceInfo(device, name, length, whole, NULL);
	memcpy(whole + length - dropped, more, more_size);
	if (status == CL_SUCCESS)
		status = answer(whole, length - dropped + more_size, room, value, size);
	free(whole);
	return status;
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t room, void *value, size_t *size)
{
	cl_bitfield types[TYPE_COUNT];
	switch (name) {
	case CL_DEVICE_EXTENSIONS:
		return append(device, name, 1, " " EXTENSION, sizeof " " EXTENSION, room, value, size);
	case CL_DEVICE_EXTENSIONS_WITH_VERSION:
		return append(device, name, 0, &(cl_name_version){ revision(), EXTENSION }, sizeof(cl_name_version),
			      room, value, size);
	case DEVICE_TYPES:
		return answer(types, claim_types(device, types), room, value, size);
	case DEVICE_ATOM_SIZE:
		return revision() < CL_MAKE_VERSION(0, 9, 0)
			       ? CL_INVALID_VALUE
			       : answer(&(size_t){ 1 }, sizeof(size_t), room, value, size);
	default:
		return driver->clGetDeviceInfo(device, name, room, value, size);
	}
}

/* The devices of a CPU platform are all alike. */
static cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, size_t room, void *value, size_t *size)
{
	if (name != PLATFORM_TYPES)
		return driver->clGetPlatformInfo(platform, name, room, value, size);
	cl_device_id device = NULL;
	const cl_int status = driver->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
	if (status != CL_SUCCESS)
		return status;
	cl_bitfield types[TYPE_COUNT];
	const size_t length = claim_types(device, types) - (fault_is("short-platform-list") ? sizeof types[0] : 0);
	if (fault_is("platform-claims-more"))
		types[TYPE_BY_COPY] |= CONTEXT_ACCESS;
	if (fault_is("platform-claims-less"))
		types[TYPE_BY_MAP] &= ~(cl_bitfield)CONTEXT_ACCESS;
	return answer(types, length, room, value, size);
}

static void *get_function(cl_platform_id platform, const char *name)
{
	void *function = find_extension_function(name);
	return function ? function : driver->clGetExtensionFunctionAddressForPlatform(platform, name);
}

void install_types(cl_icd_dispatch *table)
{
	table->clGetDeviceInfo = get_device_info;
	table->clGetPlatformInfo = get_platform_info;
	table->clGetExtensionFunctionAddressForPlatform = get_function;
}
