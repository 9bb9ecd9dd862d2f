#include "opencl/trace/constants.h"

#include <inttypes.h>

#define NAMED(value) value, #value

static const struct constant {
	enum kind kind;
	uint64_t value;
	const char *name;
} constants[] = {
	{ KIND_MEM_FLAGS, NAMED(CL_MEM_READ_WRITE) },
	{ KIND_MEM_FLAGS, NAMED(CL_MEM_WRITE_ONLY) },
	{ KIND_MEM_FLAGS, NAMED(CL_MEM_READ_ONLY) },
	{ KIND_MEM_FLAGS, NAMED(CL_MEM_USE_HOST_PTR) },
	{ KIND_MEM_FLAGS, NAMED(CL_MEM_ALLOC_HOST_PTR) },
	{ KIND_MEM_FLAGS, NAMED(CL_MEM_COPY_HOST_PTR) },
	{ KIND_MEM_FLAGS, NAMED(CL_MEM_HOST_NO_ACCESS) },
	{ KIND_MEM_FLAGS, NAMED(CL_MEM_SVM_FINE_GRAIN_BUFFER) },
	{ KIND_MEM_FLAGS, NAMED(CL_MEM_SVM_ATOMICS) },
	{ KIND_MAP_FLAGS, NAMED(CL_MAP_READ) },
	{ KIND_MAP_FLAGS, NAMED(CL_MAP_WRITE) },
	{ KIND_MAP_FLAGS, NAMED(CL_MAP_WRITE_INVALIDATE_REGION) },
	{ KIND_MIGRATE_FLAGS, NAMED(CL_MIGRATE_MEM_OBJECT_HOST) },
	{ KIND_MIGRATE_FLAGS, NAMED(CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) },
	{ KIND_QUEUE_FLAGS, NAMED(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) },
	{ KIND_NAME, NAMED(CL_QUEUE_PROPERTIES) },
	{ KIND_NAME, NAMED(CL_BUFFER_CREATE_TYPE_REGION) },
	{ KIND_NAME, NAMED(CL_DEVICE_PARTITION_EQUALLY) },
	{ KIND_NAME, NAMED(CL_DEVICE_PARTITION_BY_COUNTS) },
	{ KIND_NAME, NAMED(CL_DEVICE_SVM_CAPABILITIES) },
	{ KIND_NAME, NAMED(CL_EVENT_COMMAND_TYPE) },
	{ KIND_NAME, NAMED(CL_EVENT_COMMAND_EXECUTION_STATUS) },
	{ KIND_NAME, NAMED(CL_MEM_USES_SVM_POINTER) },
	{ KIND_NAME, NAMED(CL_MEM_HOST_PTR) },
	{ KIND_NAME, NAMED(CL_MEM_OFFSET) },
	{ KIND_NAME, NAMED(CL_MEM_SIZE) },

	{ KIND_NAME, NAMED(CL_KERNEL_EXEC_INFO_SVM_PTRS) },
	{ KIND_NAME, NAMED(CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM) },
	{ KIND_NAME, NAMED(CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL) },
	{ KIND_NAME, NAMED(CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL) },
	{ KIND_NAME, NAMED(CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL) },
	{ KIND_NAME, NAMED(CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL) },
	{ KIND_NAME, NAMED(CL_MEM_ALLOC_FLAGS_INTEL) },
	{ KIND_NAME, NAMED(CL_MEM_ALLOC_TYPE_INTEL) },
	{ KIND_NAME, NAMED(CL_MEM_ALLOC_BASE_PTR_INTEL) },
	{ KIND_NAME, NAMED(CL_MEM_ALLOC_SIZE_INTEL) },
	{ KIND_NAME, NAMED(CL_MEM_ALLOC_DEVICE_INTEL) },
};

const char *constant_name(uint64_t value)
{
	for (const struct constant *row = constants; row < constants + COUNT_OF(constants); row++)
		if (row->kind == KIND_NAME && row->value == value)
			return row->name;
	return NULL;
}

static void write_flags(struct buffer *buffer, enum kind kind, uint64_t value)
{
	const char *separator = "";
	for (const struct constant *row = constants; row < constants + COUNT_OF(constants); row++)
		if (row->kind == kind && (value & row->value)) {
			buffer_add(buffer, "%s%s", separator, row->name);
			value &= ~row->value;
			separator = " | ";
		}
	if (value || !*separator)
		buffer_add(buffer, "%s%#" PRIx64, separator, value);
}

void constant_write(struct buffer *buffer, enum kind kind, uint64_t value)
{
	if (kind == KIND_BLOCKING)
		buffer_add(buffer, value ? "CL_TRUE" : "CL_FALSE");
	else if (kind == KIND_INT)
		buffer_add(buffer, value ? "%d" : "CL_COMPLETE", (cl_int)value);
	else if (kind == KIND_NAME && constant_name(value))
		buffer_add(buffer, "%s", constant_name(value));
	else if (kind == KIND_NAME)
		buffer_add(buffer, "%#" PRIx64, value);
	else if (kind >= KIND_BITS && kind <= KIND_QUEUE_FLAGS)
		write_flags(buffer, kind, value);
	else
		buffer_add(buffer, "%" PRIu64, value);
}

const char *kind_type_name(enum kind kind)
{
#define KIND_TYPE_NAME(name, type) [KIND_##name] = #type,
	static const char *const names[] = { KINDS(KIND_TYPE_NAME) };
	return names[kind];
}
