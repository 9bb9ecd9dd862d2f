/* Faults of fills and copies. Each is as small as such a fault can be: one bit, one byte or one pattern. */
#include <stdlib.h>
#include <string.h>

#include "faults/layer.h"

/* What a driver loses of a number that it keeps in too few bits. */
static size_t lost_upper_bits(const char *fault, size_t number)
{
	if (!fault_is(fault))
		return 0;
	const uint64_t bits = fault_setting("FAULT_BITS", 32) % 64;
	const size_t lost = number >> bits << bits;
	return lost && lost != number && fault_fires(fault) ? lost : 0;
}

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
	size -= lost_upper_bits("narrow-fill-length", size);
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

/* For ranges that may overlap. */
static cl_int copy_through_host(cl_command_queue queue, void *to, const void *from, size_t size, EVENT_PARAMETERS)
{
	void *bytes = allocate_zeroed(size);
	cl_int status = copy_now(queue, bytes, from, size);
	if (status == CL_SUCCESS)
		status = driver->clEnqueueSVMMemcpy(queue, CL_TRUE, to, bytes, size, EVENT_ARGUMENTS);
	free(bytes);
	return status;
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
	size -= lost_upper_bits("narrow-copy-length", size);
	const size_t lost = fault_is("narrow-copy-offset") && allocation_room(to) && may_block()
				    ? lost_upper_bits("narrow-copy-offset", allocation_offset(from))
				    : 0;
	if (lost)
		return copy_through_host(queue, to, (const uint8_t *)from - lost, size, EVENT_ARGUMENTS);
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
	if (status == CL_SUCCESS && may_block() && fault_fires("wrong-copy"))
		status = change_byte(queue, (uint8_t *)to + size / 2, 0, 0x04);
	return status;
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
