/*
 * What we take from cl_khr_command_buffer. Its signatures changed between revisions, and a system's headers may have
 * any of them, so those of the revisions that svmsoak has run on are declared here, under names of our own.
 */
#pragma once

#include "opencl/api.h"

#define COMMAND_BUFFER_EXTENSION "cl_khr_command_buffer"

enum command_buffer_name {
	COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES = 0x129A,
	COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES = 0x12AA,
	COMMAND_BUFFER_COMMAND_TYPE = 0x12A8,
};

struct command_buffer; /* the driver's */

/* Each recording call begins and ends with these. A sync point is a number. */
#define RECORDING_HEAD struct command_buffer *buffer, cl_command_queue queue, const cl_properties *properties
#define RECORDING_TAIL cl_uint wait_count, const cl_uint *waits, cl_uint *sync_point, void *mutable_handle

struct command_buffer_functions {
	struct command_buffer *(CL_API_CALL *clCreateCommandBufferKHR)(cl_uint queue_count,
								       const cl_command_queue *queues,
								       const cl_properties *properties, cl_int *status);
	cl_int(CL_API_CALL *clFinalizeCommandBufferKHR)(struct command_buffer *buffer);
	cl_int(CL_API_CALL *clReleaseCommandBufferKHR)(struct command_buffer *buffer);
	cl_int(CL_API_CALL *clEnqueueCommandBufferKHR)(cl_uint queue_count, cl_command_queue *queues,
						       struct command_buffer *buffer, cl_uint wait_count,
						       const cl_event *waits, cl_event *event);
	cl_int(CL_API_CALL *clCommandBarrierWithWaitListKHR)(RECORDING_HEAD, RECORDING_TAIL);
	cl_int(CL_API_CALL *clCommandNDRangeKernelKHR)(RECORDING_HEAD, cl_kernel kernel, cl_uint dimensions,
						       const size_t *offset, const size_t *grid, const size_t *group,
						       RECORDING_TAIL);
	cl_int(CL_API_CALL *clCommandSVMMemcpyKHR)(RECORDING_HEAD, void *to, const void *from, size_t size,
						   RECORDING_TAIL);
	cl_int(CL_API_CALL *clCommandSVMMemFillKHR)(RECORDING_HEAD, void *to, const void *pattern, size_t pattern_size,
						    size_t size, RECORDING_TAIL);
};
