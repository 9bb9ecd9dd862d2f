/* Faults of maps and migrations. A map's are made on the host's side while it lasts, so they work on any device. */
#include "faults/layer.h"

struct remembered_byte {
	uint8_t *map;
	uint8_t *place;
	uint8_t value;
};

/* What the byte goes back to when its map ends. */
static _Thread_local struct remembered_byte to_restore;
/* The first byte of this thread's last blocking map, as the host left it. */
static _Thread_local struct remembered_byte cached;

/* This thread's read map that has not ended. */
static _Thread_local struct {
	uint8_t *begin;
	size_t size;
} read_map;

/* The map shows a wrong byte where the one before it is still open. */
static void spoil_overlap(uint8_t *bytes, size_t size)
{
	const bool overlaps = (uintptr_t)bytes - (uintptr_t)read_map.begin < read_map.size;
	if (overlaps && !to_restore.map && fault_fires("wrong-overlapping-map")) {
		to_restore = (struct remembered_byte){ bytes, bytes, *bytes };
		*bytes ^= 0x20;
	}
	read_map.begin = bytes;
	read_map.size = size;
}

static void lose_last_byte_at_unmap(uint8_t *bytes, size_t size)
{
	if (!to_restore.map && fault_fires("lost-write-at-unmap"))
		to_restore = (struct remembered_byte){ bytes, bytes + size - 1, bytes[size - 1] };
}

static void show_cached_byte(uint8_t *bytes, size_t size)
{
	const bool is_covered = (uintptr_t)cached.place - (uintptr_t)bytes < size;
	if (is_covered && !to_restore.map && *cached.place != cached.value && fault_fires("stale-map")) {
		to_restore = (struct remembered_byte){ bytes, cached.place, *cached.place };
		*cached.place = cached.value;
	}
}

static cl_int svm_map(cl_command_queue queue, cl_bool blocking, cl_map_flags use, void *pointer, size_t size,
		      EVENT_PARAMETERS)
{
	if (blocking && fault_fires("unblocked-map"))
		blocking = CL_FALSE;
	const cl_int status = driver->clEnqueueSVMMap(queue, blocking, use, pointer, size, EVENT_ARGUMENTS);
	if (status != CL_SUCCESS || !blocking)
		return status;
	if (use == CL_MAP_READ)
		spoil_overlap(pointer, size);
	if (use & CL_MAP_WRITE)
		lose_last_byte_at_unmap(pointer, size);
	if (use == CL_MAP_READ && fault_is("stale-map"))
		show_cached_byte(pointer, size);
	cached.map = pointer;
	return status;
}

static cl_int svm_unmap(cl_command_queue queue, void *pointer, EVENT_PARAMETERS)
{
	read_map.size = 0;
	if (to_restore.map && to_restore.map == pointer) {
		*to_restore.place = to_restore.value;
		to_restore.map = NULL;
	}
	if (cached.map && cached.map == pointer && fault_is("stale-map"))
		cached = (struct remembered_byte){ NULL, pointer, *cached.map };
	return driver->clEnqueueSVMUnmap(queue, pointer, EVENT_ARGUMENTS);
}

static cl_int svm_migrate(cl_command_queue queue, cl_uint count, const void **pointers, const size_t *sizes,
			  cl_mem_migration_flags flags, EVENT_PARAMETERS)
{
	const cl_int status = driver->clEnqueueSVMMigrateMem(queue, count, pointers, sizes, flags, EVENT_ARGUMENTS);
	const bool keeps_contents = !(flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
	if (status != CL_SUCCESS || !keeps_contents || !may_block())
		return status;
	if (count > 1 && fault_fires("lossy-second-range"))
		return change_byte(queue, (uint8_t *)pointers[1], 0, 0x08);
	return fault_fires("lossy-migration") ? change_byte(queue, (uint8_t *)pointers[0], 0, 0x08) : status;
}

void install_map_faults(cl_icd_dispatch *table)
{
	table->clEnqueueSVMMap = svm_map;
	table->clEnqueueSVMUnmap = svm_unmap;
	table->clEnqueueSVMMigrateMem = svm_migrate;
}
