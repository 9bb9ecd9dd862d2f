/* The extension's functions, and the core ones that allocate and free. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "unified.h"

enum {
	WIDEST_ALIGNMENT = 128,
	MAX_DEVICES = 64,
};

/* The given device if the context has it, or the context's first if none is given. Otherwise NULL. */
static cl_device_id find_device(cl_context context, cl_device_id wanted)
{
	cl_device_id devices[MAX_DEVICES];
	size_t size = 0;
	if (driver->clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, &size) != CL_SUCCESS)
		return NULL;
	for (size_t i = 0; i < size / sizeof(cl_device_id); i++)
		if (!wanted || devices[i] == wanted)
			return devices[i];
	return NULL;
}

static bool take_property(struct allocation *allocation, cl_properties name, cl_properties value)
{
	switch (name) {
	case ALLOC_DEVICE:
		memcpy(&allocation->device, &value, sizeof(cl_device_id));
		return find_device(allocation->context, allocation->device);
	case ALLOC_ACCESS_FLAGS:
		allocation->access_flags = value;
		return !(value & ~(cl_properties)(HOST_NOREAD | HOST_NOWRITE | DEVICE_NOREAD | DEVICE_NOWRITE));
	case ALLOC_ALIGNMENT:
		allocation->alignment = value;
		return value <= WIDEST_ALIGNMENT && (value & (value - 1)) == 0;
	default:
		return fault_is("accepted-property");
	}
}

static cl_int take_properties(struct allocation *allocation, const cl_properties *properties)
{
	if (!properties)
		return CL_SUCCESS;
	size_t count = 0;
	for (; properties[count]; count += 2) {
		for (size_t earlier = 0; earlier < count; earlier += 2)
			if (properties[earlier] == properties[count])
				return CL_INVALID_PROPERTY;
		if (count + 2 >= MAX_PROPERTIES || !take_property(allocation, properties[count], properties[count + 1]))
			return CL_INVALID_PROPERTY;
	}
	allocation->property_count = count + 1;
	memcpy(allocation->properties, properties, allocation->property_count * sizeof *properties);
	return CL_SUCCESS;
}

/* On pages of its own, and aligned no better than was asked. */
static cl_int place(struct allocation *allocation)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	const size_t asked = allocation->alignment ? allocation->alignment : WIDEST_ALIGNMENT;
	const size_t lead = fault_is("ignored-alignment") ? sizeof(uint64_t) : asked;
	const cl_svm_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER |
				       (allocation->capabilities & CONCURRENT_ATOMICS ? CL_MEM_SVM_ATOMICS : 0);
	allocation->page_bytes = (lead + allocation->size + page - 1) / page * page;
	uint8_t *real = driver->clSVMAlloc(allocation->context, flags, allocation->page_bytes + page, 0);
	if (!real)
		return CL_OUT_OF_RESOURCES;
	allocation->real = real;
	allocation->pages = real + (page - (uintptr_t)real % page);
	allocation->pointer = allocation->pages + lead;
	pages_adopt(allocation);
	note("type=%u device=%d access=0x%" PRIx64 " alignment=%zu\n", allocation->type, allocation->device != NULL,
	     allocation->access_flags, allocation->alignment);
	return CL_SUCCESS;
}

static cl_int allocate(struct allocation *allocation, const cl_properties *properties)
{
	cl_bitfield types[TYPE_COUNT];
	cl_device_id device = find_device(allocation->context, NULL);
	if (!device)
		return CL_INVALID_CONTEXT;
	if (allocation->type >= list_types(device, types))
		return CL_INVALID_VALUE;
	allocation->capabilities = types[allocation->type];
	if (take_properties(allocation, properties) != CL_SUCCESS ||
	    (!allocation->device && !(allocation->capabilities & DEVICE_UNASSOCIATED)))
		return CL_INVALID_PROPERTY;
	return allocation->size ? place(allocation) : CL_SUCCESS;
}

static void *alloc_with_properties(cl_context context, const cl_properties *properties, cl_uint type, size_t size,
				   cl_int *status)
{
	struct allocation allocation = { .context = context, .size = size, .type = type };
	const cl_int result = allocate(&allocation, properties);
	if (status)
		*status = result;
	return allocation.pointer;
}

static void *svm_alloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
	void *pointer = driver->clSVMAlloc(context, flags, size, alignment);
	if (!pointer)
		return NULL;
	cl_bitfield types[TYPE_COUNT];
	list_types(find_device(context, NULL), types);
	const cl_uint type = flags & CL_MEM_SVM_FINE_GRAIN_BUFFER ? TYPE_FINE : TYPE_BY_MAP;
	pages_adopt(&(struct allocation){ .context = context,
					  .pointer = pointer,
					  .size = size,
					  .type = type,
					  .capabilities = types[type],
					  .access_flags = (flags & CL_MEM_READ_ONLY ? DEVICE_NOWRITE : 0) |
							  (flags & CL_MEM_WRITE_ONLY ? DEVICE_NOREAD : 0),
					  .real = pointer });
	return pointer;
}

static void svm_free(cl_context context, void *pointer)
{
	driver->clSVMFree(context, pages_forget(pointer));
}

static cl_int free_with_properties(cl_context context, const cl_properties *properties, cl_bitfield flags,
				   void *pointer)
{
	struct allocation allocation;
	if (properties && *properties)
		return CL_INVALID_PROPERTY;
	if (flags || (pointer && (!pages_describe(pointer, &allocation) || allocation.pointer != pointer ||
				  allocation.context != context)))
		return CL_INVALID_VALUE;
	if (pointer)
		svm_free(context, pointer);
	return CL_SUCCESS;
}

static void CL_CALLBACK free_from_queue(cl_command_queue queue, cl_uint count, void *pointers[], void *context)
{
	for (cl_uint i = 0; i < count; i++)
		if (pointers[i])
			svm_free(context, pointers[i]);
}

static cl_int enqueue_free(cl_command_queue queue, cl_uint count, void *pointers[], free_callback *callback,
			   void *user_data, EVENT_PARAMETERS)
{
	if (!callback) {
		callback = free_from_queue;
		driver->clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &user_data, NULL);
	}
	return driver->clEnqueueSVMFree(queue, count, pointers, callback, user_data, EVENT_ARGUMENTS);
}

static struct allocation describe(cl_context context, const void *pointer)
{
	struct allocation found;
	if (!pages_describe(pointer, &found) || found.context != context ||
	    (fault_is("unknown-interior") && found.pointer != pointer))
		return (struct allocation){ .type = fault_is("known-foreign-pointer") ? 0 : CL_UINT_MAX };
	if (fault_is("rounded-size"))
		found.size = found.page_bytes;
	if (fault_is("forgotten-access-flags"))
		found.access_flags = 0;
	return found;
}

static cl_int get_pointer_info(cl_context context, cl_device_id device, const void *pointer, cl_uint name, size_t room,
			       void *value, size_t *size)
{
	if (!find_device(context, device))
		return CL_INVALID_DEVICE;
	const struct allocation found = describe(context, pointer);
	switch (name) {
	case INFO_TYPE_INDEX:
		return answer(&found.type, sizeof found.type, room, value, size);
	case INFO_CAPABILITIES:
		return answer(&found.capabilities, sizeof found.capabilities, room, value, size);
	case INFO_PROPERTIES:
		return answer(found.properties, found.property_count * sizeof found.properties[0], room, value, size);
	case INFO_ACCESS_FLAGS:
		return answer(&found.access_flags, sizeof found.access_flags, room, value, size);
	case INFO_BASE:
		return answer(&found.pointer, sizeof(void *), room, value, size);
	case INFO_SIZE:
		return answer(&found.size, sizeof found.size, room, value, size);
	case INFO_DEVICE:
		return answer(&found.device, sizeof(cl_device_id), room, value, size);
	default:
		return CL_INVALID_VALUE;
	}
}

static cl_int suggest_type(cl_context context, cl_bitfield required, cl_bitfield desired,
			   const cl_properties *properties, size_t size, cl_uint *suggestion)
{
	if (!suggestion)
		return CL_INVALID_VALUE;
	if (take_properties(&(struct allocation){ .context = context }, properties) != CL_SUCCESS)
		return CL_INVALID_PROPERTY;
	cl_bitfield types[TYPE_COUNT];
	const cl_uint count = list_types(find_device(context, NULL), types);
	if (fault_is("wrong-suggestion"))
		required = 0;
	int most_met = -1;
	*suggestion = CL_UINT_MAX;
	for (cl_uint type = 0; type < count; type++)
		if (!(required & ~types[type]) && __builtin_popcountll(types[type] & desired) > most_met) {
			most_met = __builtin_popcountll(types[type] & desired);
			*suggestion = type;
		}
	return CL_SUCCESS;
}

void *find_extension_function(const char *name)
{
	if (strcmp(name, "clSVMAllocWithPropertiesKHR") == 0)
		return alloc_with_properties;
	if (strcmp(name, "clSVMFreeWithPropertiesKHR") == 0)
		return free_with_properties;
	if (strcmp(name, "clGetSVMPointerInfoKHR") == 0 && !fault_is("missing-function"))
		return get_pointer_info;
	return strcmp(name, "clGetSVMSuggestedTypeIndexKHR") == 0 ? suggest_type : NULL;
}

void install_allocator(cl_icd_dispatch *table)
{
	table->clSVMAlloc = svm_alloc;
	table->clSVMFree = svm_free;
	table->clEnqueueSVMFree = enqueue_free;
}
