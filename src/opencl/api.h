/* The OpenCL headers at the version that svmsoak uses, and what their status codes mean. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS /* devices older than 2.0 have only clCreateCommandQueue */
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <stdbool.h>

/* Under these names, calls reach the driver by way of trace/wrappers.c, which can record them. */
#ifndef CALLS_THE_DRIVER
#define CORE(name, ...) extern __typeof__(name) name __asm__("traced_" #name);
#define CORE_VOID CORE
#define EXTENSION(...)
#include "opencl/trace/calls.h"
CORE(clGetExtensionFunctionAddressForPlatform)
#undef CORE
#undef CORE_VOID
#undef EXTENSION
#endif

/* Such as "CL_OUT_OF_RESOURCES". */
const char *opencl_status_name(cl_int status);

static inline bool opencl_lacks_resources(cl_int status)
{
	return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
	       status == CL_OUT_OF_HOST_MEMORY;
}
