/*
 * Faults that show only where a thread goes from one device's queue to another's. Each has two names: "peer-..." is
 * between whole devices, and "sub-device-..." where a sub-device takes part.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "faults/layer.h"

/* What an allocation held before this thread's last launch. It is dropped when the thread waits. */
struct snapshot {
	cl_command_queue queue;
	uint8_t *pointer;
	size_t size;
	void *bytes;
};

static cl_icd_dispatch inner;
static _Thread_local struct snapshot snapshot;
static _Thread_local void *listed_pointer; /* for the next launch */

static cl_device_id device_of(cl_command_queue queue)
{
	cl_device_id device = NULL;
	driver->clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
	return device;
}

static bool is_on_sub_device(cl_command_queue queue)
{
	cl_device_id parent = NULL;
	driver->clGetDeviceInfo(device_of(queue), CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id), &parent, NULL);
	return parent != NULL;
}

struct fault_name {
	char text[64];
};

static struct fault_name name_of(bool has_sub_device, const char *fault)
{
	struct fault_name name;
	snprintf(name.text, sizeof name.text, "%s-%s", has_sub_device ? "sub-device" : "peer", fault);
	return name;
}

static bool is_chosen(const char *fault)
{
	return fault_is(name_of(false, fault).text) || fault_is(name_of(true, fault).text);
}

static bool fires_between(cl_command_queue first, cl_command_queue second, const char *fault)
{
	return first && is_chosen(fault) && device_of(first) != device_of(second) &&
	       fault_fires(name_of(is_on_sub_device(first) || is_on_sub_device(second), fault).text);
}

static cl_command_queue queue_of_first(cl_uint count, const cl_event *events)
{
	cl_command_queue queue = NULL;
	if (count > 0 && events)
		driver->clGetEventInfo(events[0], CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL);
	return queue;
}

static void drop_snapshot(void)
{
	free(snapshot.bytes);
	snapshot = (struct snapshot){ 0 };
}

static void take_snapshot(cl_command_queue queue, uint8_t *pointer, cl_uint wait_count, const cl_event *wait_list)
{
	drop_snapshot();
	const size_t size = allocation_room(pointer);
	if (size == 0)
		return;
	snapshot = (struct snapshot){ queue, pointer, size, allocate_zeroed(size) };
	driver->clEnqueueSVMMemcpy(queue, CL_TRUE, snapshot.bytes, pointer, size, wait_count, wait_list, NULL);
}

/* The other device's last kernel has written only to its own copy of the allocation. */
static void lose_writes(cl_command_queue queue, const char *fault)
{
	if (!fires_between(snapshot.queue, queue, fault))
		return;
	copy_now(snapshot.queue, snapshot.pointer, snapshot.bytes, snapshot.size);
	drop_snapshot();
}

static bool is_in_group(cl_command_queue queue)
{
	cl_context context = NULL;
	cl_uint devices = 0;
	driver->clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
	driver->clGetContextInfo(context, CL_CONTEXT_NUM_DEVICES, sizeof devices, &devices, NULL);
	return devices > 1 || is_on_sub_device(queue);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
		     const size_t *grid, const size_t *group, EVENT_PARAMETERS)
{
	uint8_t *at_stake = NULL;
	if (is_chosen("write-unseen") && !listed_pointer) {
		lose_writes(queue, "write-unseen");
		at_stake = bound_pointer();
	} else if (is_chosen("list-not-migrated") && listed_pointer) {
		lose_writes(queue, "list-not-migrated");
		at_stake = listed_pointer;
	} else if (is_chosen("atomics-lost") && wait_count == 0 &&
		   (allocation_flags(bound_pointer()) & CL_MEM_SVM_ATOMICS)) {
		lose_writes(queue, "atomics-lost");
		at_stake = bound_pointer();
	}
	listed_pointer = NULL;
	if (at_stake && is_in_group(queue))
		take_snapshot(queue, at_stake, wait_count, wait_list);

	const bool ignores = is_chosen("event-ignored") &&
			     fires_between(queue_of_first(wait_count, wait_list), queue, "event-ignored");
	return inner.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, grid, group, ignores ? 0 : wait_count,
					    ignores ? NULL : wait_list, event);
}

static cl_int set_exec_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void *value)
{
	if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS && value && size >= sizeof(void *))
		listed_pointer = *(void *const *)value;
	return inner.clSetKernelExecInfo(kernel, name, size, value);
}

static cl_int svm_migrate(cl_command_queue queue, cl_uint count, const void **pointers, const size_t *sizes,
			  cl_mem_migration_flags flags, EVENT_PARAMETERS)
{
	cl_command_queue earlier = is_chosen("migration-garbles") ? queue_of_first(wait_count, wait_list) : NULL;
	if (fires_between(earlier, queue, "migration-garbles"))
		change_byte(earlier, (uint8_t *)pointers[0], 0, 0x20);
	return inner.clEnqueueSVMMigrateMem(queue, count, pointers, sizes, flags, EVENT_ARGUMENTS);
}

static cl_int svm_copy(cl_command_queue queue, cl_bool blocking, void *to, const void *from, size_t size,
		       EVENT_PARAMETERS)
{
	if (is_chosen("copy-hangs") && fires_between(queue_of_first(wait_count, wait_list), queue, "copy-hangs"))
		for (;;)
			pause();
	return inner.clEnqueueSVMMemcpy(queue, blocking, to, from, size, EVENT_ARGUMENTS);
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
	drop_snapshot();
	return inner.clWaitForEvents(count, events);
}

void install_several_device_faults(cl_icd_dispatch *table)
{
	inner = *table;
	table->clEnqueueNDRangeKernel = launch;
	table->clSetKernelExecInfo = set_exec_info;
	table->clEnqueueSVMMigrateMem = svm_migrate;
	table->clEnqueueSVMMemcpy = svm_copy;
	table->clWaitForEvents = wait_for_events;
}
