/* One OpenCL device, and what it can do. */
#pragma once

#include "model/activity.h"
#include "model/device.h"
#include "opencl/command_buffer_api.h"
#include "opencl/quirks.h"
#include "opencl/unified_svm.h"

enum {
	MAX_UNIFIED_TYPES = 32
};

/* What the kernel compiler has beyond OpenCL C 1.2. */
struct language {
	const char *standard; /* the -cl-std that the next six need, or NULL */
	bool device_scope;
	bool all_devices_scope;
	bool acquire_release;
	bool sequential_consistency;
	bool generic_pointers;
	bool program_variables;
	bool int64_atomics;
	bool halves;
	bool doubles;
	bool may_have_ptx; /* worth a trial build */
};

struct unified_support {
	const char *skip_reason; /* why it cannot be used, or NULL */
	struct unified_functions functions;
	uint32_t type_count; /* may be more than are kept */
	cl_bitfield types[MAX_UNIFIED_TYPES];
	uint32_t atom_size; /* of concurrent access; 0 for none */
};

enum usm_type {
	USM_DEVICE,
	USM_HOST,
	USM_SHARED,
	USM_TYPE_COUNT,
};

/* Intel's unified shared memory. Every type is zero where the device lacks it. */
struct usm_support {
	cl_bitfield types[USM_TYPE_COUNT];
	cl_bitfield across_devices; /* what shared memory can do on the other devices of a context */
	clDeviceMemAllocINTEL_fn clDeviceMemAllocINTEL;
	clHostMemAllocINTEL_fn clHostMemAllocINTEL;
	clSharedMemAllocINTEL_fn clSharedMemAllocINTEL;
	clMemFreeINTEL_fn clMemFreeINTEL;
	clMemBlockingFreeINTEL_fn clMemBlockingFreeINTEL;
	clGetMemAllocInfoINTEL_fn clGetMemAllocInfoINTEL;
	clSetKernelArgMemPointerINTEL_fn clSetKernelArgMemPointerINTEL;
	clEnqueueMemFillINTEL_fn clEnqueueMemFillINTEL;
	clEnqueueMemcpyINTEL_fn clEnqueueMemcpyINTEL;
	clEnqueueMigrateMemINTEL_fn clEnqueueMigrateMemINTEL;
};

struct command_buffer_support {
	char skip_reason[160]; /* why they cannot be used, or empty */
	bool takes_unordered_queues;
	struct command_buffer_functions functions;
};

struct target {
	cl_platform_id platform;
	cl_device_id handle;
	struct device device;
	cl_version version;
	cl_device_svm_capabilities svm;
	uint64_t max_allocation;
	uint32_t compute_units;
	uint32_t group_size;           /* of our kernels, but for those that ask for the widest */
	uint32_t widest_group;         /* in one dimension */
	uint32_t group_limits[3];      /* a work-group's largest size in each dimension */
	uint32_t sub_buffer_alignment; /* in bytes */
	bool has_uneven_groups;
	bool has_linker;
	bool has_images;
	uint32_t sub_device_units; /* the compute units of each half, or 0 if it cannot be split so */
	bool is_sub_device;
	bool is_in_group;  /* so programs are built for all devices of its context */
	bool has_siblings; /* its platform has other devices */
	bool has_host_sized_pointers;
	bool has_unordered_queues;
	quirk_set quirks;
	struct language language;
	struct unified_support unified;
	struct usm_support usm;
	struct command_buffer_support command_buffers;
	/* NULL without cl_nv_create_buffer. */
	cl_mem(CL_API_CALL *clCreateBufferNV)(cl_context context, cl_mem_flags flags, cl_bitfield location, size_t size,
					      void *host, cl_int *status);
};

static inline bool target_is_at_least(const struct target *target, uint32_t major, uint32_t minor)
{
	return target->version >= CL_MAKE_VERSION(major, minor, 0);
}
