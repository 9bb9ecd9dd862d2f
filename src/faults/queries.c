/* Wrong answers to queries, and invalid calls that are taken or refused with the wrong error. */
#include "faults/layer.h"

static cl_icd_dispatch inner;

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t room, void *value, size_t *size)
{
	const cl_int status = inner.clGetDeviceInfo(device, name, room, value, size);
	if (status == CL_SUCCESS && value && name == CL_DEVICE_SVM_CAPABILITIES && fault_fires("wrong-capabilities"))
		*(cl_device_svm_capabilities *)value ^= CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
	return status;
}

static cl_int get_buffer_info(cl_mem buffer, cl_mem_info name, size_t room, void *value, size_t *size)
{
	const cl_int status = inner.clGetMemObjectInfo(buffer, name, room, value, size);
	if (status != CL_SUCCESS || name != CL_MEM_USES_SVM_POINTER)
		return status;
	if (value && fault_fires("wrong-uses-svm"))
		*(cl_bool *)value = !*(cl_bool *)value;
	if (size && fault_fires("wrong-answer-size"))
		*size = sizeof(bool);
	return status;
}

static void *svm_alloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
	return inner.clSVMAlloc(context, flags, size == 0 && fault_fires("empty-allocation") ? 1 : size, alignment);
}

static cl_int svm_copy(cl_command_queue queue, cl_bool blocking, void *to, const void *from, size_t size,
		       EVENT_PARAMETERS)
{
	const cl_int status = inner.clEnqueueSVMMemcpy(queue, blocking, to, from, size, EVENT_ARGUMENTS);
	if (status != CL_MEM_COPY_OVERLAP)
		return status;
	if (fault_fires("accepted-overlap"))
		return driver->clEnqueueMarkerWithWaitList(queue, EVENT_ARGUMENTS);
	if (fault_fires("refused-copy-that-writes"))
		change_byte(queue, to, 0, 0x02);
	return fault_fires("wrong-error") ? CL_INVALID_VALUE : status;
}

void install_wrong_answers(cl_icd_dispatch *table)
{
	inner = *table;
	table->clGetDeviceInfo = get_device_info;
	table->clGetMemObjectInfo = get_buffer_info;
	table->clSVMAlloc = svm_alloc;
	table->clEnqueueSVMMemcpy = svm_copy;
}
