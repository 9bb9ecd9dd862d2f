/* Faults of fills and copies. Each is as small as such a fault can be: one bit, one byte or one pattern. */
#include <string.h>

#include "layer.h"

static cl_int svm_fill(cl_command_queue queue, void *to, const void *pattern, size_t pattern_size, size_t size,
		       EVENT_PARAMETERS)
{
	uint8_t altered[128];
	if (pattern_size <= sizeof altered && fault_fires("wrong-fill")) {
		memcpy(altered, pattern, pattern_size);
		altered[pattern_size / 2] ^= 0x10;
		pattern = altered;
	}
	if (size > pattern_size && fault_fires("short-fill"))
		size -= pattern_size;
	if (fault_is("long-fill") && allocation_room(to) >= size + pattern_size && fault_fires("long-fill"))
		size += pattern_size;
	if (size % 4 && fault_fires("short-unaligned-fill"))
		size -= size % 4;
	if ((size == 0 && fault_is("short-unaligned-fill")) || fault_fires("dropped-fill"))
		return driver->clEnqueueMarkerWithWaitList(queue, EVENT_ARGUMENTS);
	return driver->clEnqueueSVMMemFill(queue, to, pattern, pattern_size, size, EVENT_ARGUMENTS);
}

static bool can_lengthen(const void *to, const void *from, size_t size)
{
	const size_t distance = to > from ? (uintptr_t)to - (uintptr_t)from : (uintptr_t)from - (uintptr_t)to;
	return allocation_room(to) > size && allocation_room(from) > size && distance > size;
}

static cl_int copy_nothing(cl_command_queue queue, cl_bool blocking, EVENT_PARAMETERS)
{
	const cl_int status = driver->clEnqueueMarkerWithWaitList(queue, EVENT_ARGUMENTS);
	return status == CL_SUCCESS && blocking ? driver->clFinish(queue) : status;
}

static cl_int svm_copy(cl_command_queue queue, cl_bool blocking, void *to, const void *from, size_t size,
		       EVENT_PARAMETERS)
{
	if (size > 1 && fault_fires("short-copy"))
		size--;
	if (fault_is("long-copy") && can_lengthen(to, from, size) && fault_fires("long-copy"))
		size++;
	if (fault_is("long-read") && !allocation_room(to) && allocation_room(from) > size && fault_fires("long-read"))
		size++;
	if (blocking && fault_fires("unblocked-copy"))
		blocking = CL_FALSE;
	if (fault_fires("dropped-copy"))
		return driver->clEnqueueMarkerWithWaitList(queue, EVENT_ARGUMENTS);
	if (size % 4 && fault_is("short-unaligned-copy") && allocation_room(to) && allocation_room(from) &&
	    fault_fires("short-unaligned-copy")) {
		if (size < 4)
			return copy_nothing(queue, blocking, EVENT_ARGUMENTS);
		size -= size % 4;
	}

	cl_int status = driver->clEnqueueSVMMemcpy(queue, blocking, to, from, size, EVENT_ARGUMENTS);
	if (status == CL_SUCCESS && fault_fires("wrong-copy"))
		status = change_byte(queue, (uint8_t *)to + size / 2, 0, 0x04);
	return status;
}

cl_int read_byte(cl_command_queue queue, const uint8_t *place, uint8_t *byte)
{
	const cl_int status = driver->clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL);
	return status != CL_SUCCESS ? status
				    : driver->clEnqueueSVMMemcpy(queue, CL_TRUE, byte, place, 1, 0, NULL, NULL);
}

cl_int change_byte(cl_command_queue queue, uint8_t *place, uint8_t bits_to_set, uint8_t bits_to_flip)
{
	uint8_t byte = 0;
	const cl_int status = read_byte(queue, place, &byte);
	byte = (byte | bits_to_set) ^ bits_to_flip;
	return status != CL_SUCCESS ? status
				    : driver->clEnqueueSVMMemcpy(queue, CL_TRUE, place, &byte, 1, 0, NULL, NULL);
}

static cl_int get_event_info(cl_event event, cl_event_info name, size_t room, void *value, size_t *size)
{
	const cl_int status = driver->clGetEventInfo(event, name, room, value, size);
	if (status != CL_SUCCESS || !value)
		return status;
	if (name == CL_EVENT_COMMAND_TYPE && *(cl_command_type *)value == CL_COMMAND_SVM_MEMFILL &&
	    fault_fires("wrong-event-type"))
		*(cl_command_type *)value = CL_COMMAND_FILL_BUFFER;
	if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && fault_fires("aborted-command"))
		*(cl_int *)value = CL_OUT_OF_RESOURCES;
	if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && fault_fires("early-wait"))
		*(cl_int *)value = CL_RUNNING;
	return status;
}

void install_transfer_faults(cl_icd_dispatch *table)
{
	table->clEnqueueSVMMemFill = svm_fill;
	table->clEnqueueSVMMemcpy = svm_copy;
	table->clGetEventInfo = get_event_info;
}
