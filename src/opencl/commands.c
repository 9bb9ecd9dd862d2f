#include "opencl/commands.h"

#include <errno.h>

static bool is_usm(struct place place)
{
	return memory_kind_is(place.block->kind, FAMILY_USM);
}

/* Pinned memory has a buffer too, and is used by its address. */
static bool is_buffer(struct place place)
{
	return !place.block->pointer;
}

static uint8_t *address_of(struct place place)
{
	return place.block->pointer + place.offset;
}

static const struct usm_support *usm_of(const struct queues *queues)
{
	return &queues->context->target->usm;
}

int block_bind(struct queues *queues, struct place place, cl_kernel kernel, cl_uint argument)
{
	context_lock_arguments(queues->context, queues->activity);
	if (place.block->buffer)
		return QUEUES_CALL(queues, clSetKernelArg, kernel, argument, sizeof(cl_mem), &place.block->buffer);
	if (is_usm(place))
		return QUEUES_CALL_VIA(queues, usm_of(queues), clSetKernelArgMemPointerINTEL, kernel, argument,
				       address_of(place));
	return QUEUES_CALL(queues, clSetKernelArgSVMPointer, kernel, argument, address_of(place));
}

int blocks_declare(struct queues *queues, const struct memory_kind *kind, cl_kernel kernel, void *const *pointers,
		   size_t count, bool prefer_switch)
{
	static const cl_kernel_exec_info usm_switches[] = {
		[USM_DEVICE] = CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
		[USM_HOST] = CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL,
		[USM_SHARED] = CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL,
	};
	if (memory_kind_is(kind, FAMILY_MALLOC))
		return 0;
	const bool usm = memory_kind_is(kind, FAMILY_USM);
	/* Intel's CPU runtime wants the switch beside a list too. */
	const bool switches = memory_kind_can(kind, CAN_GO_UNLISTED) && (prefer_switch || usm);
	if (switches && QUEUES_CALL(queues, clSetKernelExecInfo, kernel,
				    usm ? usm_switches[kind->selector] : UNIFIED_KERNEL_INDIRECT_ACCESS,
				    sizeof(cl_bool), &(cl_bool){ CL_TRUE }) < 0)
		return -EIO;
	if (switches && prefer_switch)
		return 0;
	return QUEUES_CALL(queues, clSetKernelExecInfo, kernel,
			   usm ? CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL : CL_KERNEL_EXEC_INFO_SVM_PTRS,
			   count * sizeof *pointers, pointers);
}

int block_fill(struct queues *queues, struct place to, uint64_t length, uint64_t pattern[WIDEST_ALIGNMENT / 8],
	       size_t pattern_size)
{
	int r = 0;
	if (is_buffer(to))
		r = QUEUES_ENQUEUE(queues, CL_COMMAND_FILL_BUFFER, clEnqueueFillBuffer, to.block->buffer, pattern,
				   pattern_size, to.offset, length);
	else if (is_usm(to))
		r = QUEUES_ENQUEUE_VIA(queues, CL_COMMAND_MEMFILL_INTEL, usm_of(queues), clEnqueueMemFillINTEL,
				       address_of(to), pattern, pattern_size, length);
	else
		r = QUEUES_ENQUEUE(queues, CL_COMMAND_SVM_MEMFILL, clEnqueueSVMMemFill, address_of(to), pattern,
				   pattern_size, length);
	for (volatile uint64_t *word = pattern; word < pattern + round_up(pattern_size, 8) / 8; word++)
		*word = ~*word;
	return r;
}

int block_copy(struct queues *queues, struct place to, struct place from, uint64_t length, bool blocking)
{
	if (is_buffer(to) && is_buffer(from))
		return QUEUES_ENQUEUE(queues, CL_COMMAND_COPY_BUFFER, clEnqueueCopyBuffer, from.block->buffer,
				      to.block->buffer, from.offset, to.offset, length);
	if (is_buffer(to))
		return QUEUES_ENQUEUE(queues, CL_COMMAND_WRITE_BUFFER, clEnqueueWriteBuffer, to.block->buffer, blocking,
				      to.offset, length, address_of(from));
	if (is_buffer(from))
		return QUEUES_ENQUEUE(queues, CL_COMMAND_READ_BUFFER, clEnqueueReadBuffer, from.block->buffer, blocking,
				      from.offset, length, address_of(to));
	if (is_usm(to) || is_usm(from))
		return QUEUES_ENQUEUE_VIA(queues, CL_COMMAND_MEMCPY_INTEL, usm_of(queues), clEnqueueMemcpyINTEL,
					  blocking, address_of(to), address_of(from), length);
	return QUEUES_ENQUEUE(queues, CL_COMMAND_SVM_MEMCPY, clEnqueueSVMMemcpy, blocking, address_of(to),
			      address_of(from), length);
}

bool block_maps_only_from_base(const struct queues *queues, const struct block *block)
{
	return !memory_kind_can(block->kind, CAN_HOST_TOUCH) && context_avoids(queues->context, "interior-map-refused");
}

int block_map(struct queues *queues, struct place place, uint64_t length, cl_map_flags use, bool blocking)
{
	if (place.offset && block_maps_only_from_base(queues, place.block)) {
		/* The bytes before the range must survive. */
		use = use == CL_MAP_WRITE_INVALIDATE_REGION ? CL_MAP_WRITE : use;
		length += place.offset;
		place.offset = 0;
	}
	return QUEUES_ENQUEUE(queues, CL_COMMAND_SVM_MAP, clEnqueueSVMMap, blocking, use, address_of(place), length);
}

int buffer_map(struct queues *queues, struct place place, uint64_t length, bool blocking, uint8_t **bytes)
{
	static const char call[] = "clEnqueueMapBuffer";
	const struct next_command *next = &queues->next;
	cl_int status = CL_SUCCESS;
	*bytes = clEnqueueMapBuffer(queues->handles[next->queue], place.block->buffer, blocking,
				    CL_MAP_READ | CL_MAP_WRITE, place.offset, length, next->wait_count,
				    next->wait_count ? next->waits : NULL, queues_next_event(queues, call), &status);
	return queues_track(queues, call, CL_COMMAND_MAP_BUFFER, status);
}

int block_unmap(struct queues *queues, struct place place)
{
	if (place.offset && block_maps_only_from_base(queues, place.block))
		place.offset = 0;
	return QUEUES_ENQUEUE(queues, CL_COMMAND_SVM_UNMAP, clEnqueueSVMUnmap, address_of(place));
}

/* It is only a hint, so a refusal harms no data. A marker then keeps the commands around it in order. */
static int migrate_usm(struct queues *queues, const void *pointer, size_t size, cl_mem_migration_flags flags)
{
	const struct next_command next = queues->next;
	queues->expected_error = CL_INVALID_VALUE;
	/* The call takes no empty flags, so it can only move towards the host. */
	const int r = QUEUES_ENQUEUE_VIA(queues, CL_COMMAND_MIGRATEMEM_INTEL, usm_of(queues), clEnqueueMigrateMemINTEL,
					 pointer, size, flags | CL_MIGRATE_MEM_OBJECT_HOST);
	queues->expected_error = CL_SUCCESS;
	if (r != -EAGAIN)
		return r;
	struct failure failure =
		failure_make("migration.hint", "clEnqueueMigrateMemINTEL refused a valid range with CL_INVALID_VALUE");
	queues_report(queues, &failure);
	queues->next = next;
	return QUEUES_ENQUEUE(queues, CL_COMMAND_MARKER, clEnqueueMarkerWithWaitList);
}

int blocks_migrate(struct queues *queues, const void **pointers, const size_t *sizes, uint32_t count,
		   cl_mem_migration_flags flags)
{
	/* Its event has a type of its own only from 3.0 on. */
	const cl_command_type type = target_is_at_least(queues->context->target, 3, 0) ? CL_COMMAND_SVM_MIGRATE_MEM : 0;
	return QUEUES_ENQUEUE(queues, type, clEnqueueSVMMigrateMem, count, pointers, sizes, flags);
}

int block_migrate(struct queues *queues, struct place place, uint64_t length, cl_mem_migration_flags flags)
{
	const void *pointer = address_of(place);
	const size_t size = length;
	if (is_usm(place))
		return migrate_usm(queues, pointer, size, flags);
	return blocks_migrate(queues, &pointer, length == place.block->size ? NULL : &size, 1, flags);
}
