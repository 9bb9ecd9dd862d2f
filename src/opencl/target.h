/* The OpenCL devices of this machine, and what each can do. */
#pragma once

#include "model/board.h"
#include "model/device.h"
#include "opencl/api.h"

struct target {
	cl_platform_id platform;
	cl_device_id handle;
	struct device device;
	uint32_t major_version;
	cl_device_svm_capabilities svm;
	uint64_t max_allocation;
	uint32_t group_size; /* of all our kernels */
	bool has_int64_atomics;
	bool allocates_unsafely; /* its clSVMAlloc and clSVMFree are known not to be thread-safe (docs/drivers.md) */
	/* The -cl-std under which kernels can share atomics with the host, or NULL. */
	const char *host_atomics_language;
};

struct target_list {
	struct target *targets;
	size_t count;
	uint32_t platform_count;
	char platforms[SENTENCE_SIZE / 2]; /* their names */
	char problem[SENTENCE_SIZE / 2];   /* a platform that would not list its devices */
};

void target_list_find(struct target_list *list, struct activity *activity);
void target_list_free(struct target_list *list);
