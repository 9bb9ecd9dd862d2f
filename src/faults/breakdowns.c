/* Drivers that hang, crash, exit, fail a call or lose the device. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "faults/layer.h"

static cl_icd_dispatch inner;

static void hang_if(const char *fault)
{
	if (!fault_fires(fault))
		return;
	for (;;)
		pause();
}

static bool device_is_lost(void)
{
	return fault_is("lost-device") && fault_has_fired();
}

static cl_int svm_fill(cl_command_queue queue, void *to, const void *pattern, size_t pattern_size, size_t size,
		       EVENT_PARAMETERS)
{
	hang_if("hang");
	if (fault_fires("crash"))
		*(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 0;
	if (fault_fires("exit"))
		exit(EXIT_SUCCESS);
	if (fault_fires("chatter"))
		puts("{\"a driver\": \"that prints\"}");
	if (fault_fires("failed-call") || fault_fires("lost-device") || device_is_lost())
		return CL_OUT_OF_RESOURCES;
	return inner.clEnqueueSVMMemFill(queue, to, pattern, pattern_size, size, EVENT_ARGUMENTS);
}

static void fail_at_exit(void)
{
	hang_if("hang-at-exit");
	if (fault_fires("crash-at-exit"))
		abort();
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
				 void (*notify)(const char *, const void *, size_t, void *), void *user_data,
				 cl_int *status)
{
	atexit(fail_at_exit);
	if (!device_is_lost())
		return inner.clCreateContext(properties, count, devices, notify, user_data, status);
	*status = CL_DEVICE_NOT_AVAILABLE;
	return NULL;
}

static cl_int get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *devices,
			     cl_uint *count)
{
	hang_if("hang-at-start");
	if (fault_fires("crash-at-start"))
		abort();
	return device_is_lost() ? CL_DEVICE_NOT_FOUND : inner.clGetDeviceIDs(platform, type, room, devices, count);
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
			    void (*notify)(cl_program, void *), void *user_data)
{
	hang_if("hang-in-compiler");
	if (fault_fires("slow-compiler"))
		for (const time_t until = time(NULL) + 4; time(NULL) < until;)
			continue;
	return inner.clBuildProgram(program, count, devices, options, notify, user_data);
}

void install_breakdowns(cl_icd_dispatch *table)
{
	inner = *table;
	table->clEnqueueSVMMemFill = svm_fill;
	table->clCreateContext = create_context;
	table->clGetDeviceIDs = get_device_ids;
	table->clBuildProgram = build_program;
}
