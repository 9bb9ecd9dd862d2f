/*
 * The draft of cl_khr_unified_svm, revisions 0.2.0 to 0.9.x. It still moves, and released headers lack it or hide it,
 * so all that we take from it is declared here, under names of our own.
 */
#pragma once

#include <stdint.h>

#include "opencl/api.h"

#define UNIFIED_EXTENSION "cl_khr_unified_svm"
#define UNIFIED_OLDEST_REVISION CL_MAKE_VERSION(0, 2, 0)
#define UNIFIED_FIRST_UNKNOWN_REVISION CL_MAKE_VERSION(0, 10, 0)

enum unified_name {
	UNIFIED_PLATFORM_TYPES = 0x0909,
	UNIFIED_DEVICE_TYPES = 0x1077,
	UNIFIED_DEVICE_ATOM_SIZE = 0x1078, /* not in every revision */
	UNIFIED_KERNEL_INDIRECT_ACCESS = 0x11BB,

	UNIFIED_ALLOC_DEVICE = 0x2078,
	UNIFIED_ALLOC_ACCESS_FLAGS = 0x2079,
	UNIFIED_ALLOC_ALIGNMENT = 0x207A,

	UNIFIED_INFO_TYPE_INDEX = 0x2088,
	UNIFIED_INFO_CAPABILITIES = 0x2089,
	UNIFIED_INFO_PROPERTIES = 0x208A,
	UNIFIED_INFO_ACCESS_FLAGS = 0x208B,
	UNIFIED_INFO_BASE = 0x419B,
	UNIFIED_INFO_SIZE = 0x419C,
	UNIFIED_INFO_DEVICE = 0x419D,
};

enum unified_access_flag {
	UNIFIED_HOST_NOREAD = 0x1,
	UNIFIED_HOST_NOWRITE = 0x2,
	UNIFIED_DEVICE_NOREAD = 0x100,
	UNIFIED_DEVICE_NOWRITE = 0x200,
};

enum unified_capability {
	UNIFIED_SINGLE_ADDRESS_SPACE = 0x0001,
	UNIFIED_SYSTEM_ALLOCATED = 0x0002,
	UNIFIED_DEVICE_OWNED = 0x0004,
	UNIFIED_DEVICE_UNASSOCIATED = 0x0008,
	UNIFIED_CONTEXT_ACCESS = 0x0010,
	UNIFIED_HOST_OWNED = 0x0020,
	UNIFIED_HOST_READ = 0x0040,
	UNIFIED_HOST_WRITE = 0x0080,
	UNIFIED_HOST_MAP = 0x0100,
	UNIFIED_DEVICE_READ = 0x0200,
	UNIFIED_DEVICE_WRITE = 0x0400,
	UNIFIED_DEVICE_ATOMICS = 0x0800,
	UNIFIED_CONCURRENT_ACCESS = 0x1000,
	UNIFIED_CONCURRENT_ATOMICS = 0x2000,
	UNIFIED_INDIRECT_ACCESS = 0x4000,
};

struct unified_functions {
	void *(CL_API_CALL *clSVMAllocWithPropertiesKHR)(cl_context context, const cl_properties *properties,
							 cl_uint type_index, size_t size, cl_int *status);
	cl_int(CL_API_CALL *clSVMFreeWithPropertiesKHR)(cl_context context, const cl_properties *properties,
							cl_bitfield flags, void *pointer);
	cl_int(CL_API_CALL *clGetSVMPointerInfoKHR)(cl_context context, cl_device_id device, const void *pointer,
						    cl_uint name, size_t room, void *value, size_t *size);
	cl_int(CL_API_CALL *clGetSVMSuggestedTypeIndexKHR)(cl_context context, cl_bitfield required,
							   cl_bitfield desired, const cl_properties *properties,
							   size_t size, cl_uint *type_index);
};
