/* One OpenCL call as the recorder sees it: its row of trace/calls.h, and its arguments as plain words. */
#pragma once

#include <stdint.h>

#include "opencl/api.h"

enum {
	MAX_PARAMETERS = 14
};

enum call_class {
	CALL_PLAIN,
	CALL_BUILD,
	CALL_QUERY,
	CALL_PROGRAM_QUERY,
	CALL_POLL, /* a query that is far too common to be written down, unless its answer is wrong */
	CALL_RETAIN,
	CALL_RELEASE,
	CALL_END, /* of its first argument's use */
	CALL_FREE,
	CALL_COMMAND,
	CALL_RECT,
	CALL_IMAGE,
	CALL_MARKER,
	CALL_BARRIER,
	CALL_APPEND, /* to a command buffer */
	CALL_FLUSH,
	CALL_FINISH,
	CALL_WAIT,
	CALL_USER_EVENT,
	CALL_CALLBACK,
};

typedef void CL_CALLBACK context_notify(const char *text, const void *data, size_t size, void *user_data);
typedef void CL_CALLBACK program_notify(cl_program program, void *user_data);
typedef void CL_CALLBACK event_notify(cl_event event, cl_int status, void *user_data);
typedef void CL_CALLBACK free_notify(cl_command_queue queue, cl_uint count, void *pointers[], void *user_data);

/* Each kind of parameter or result, with its C type. A list has as many elements as the COUNT before it says. */
/* clang-format off */
#define KINDS(KIND) \
	KIND(STATUS, cl_int) KIND(INT, cl_int) KIND(UINT, cl_uint) KIND(COUNT, cl_uint) KIND(INDEX, cl_uint) \
	KIND(NAME, cl_uint) KIND(BLOCKING, cl_bool) KIND(BITS, cl_bitfield) KIND(MEM_FLAGS, cl_bitfield) \
	KIND(MAP_FLAGS, cl_bitfield) KIND(MIGRATE_FLAGS, cl_bitfield) KIND(QUEUE_FLAGS, cl_bitfield) \
	KIND(SIZE, size_t) KIND(ROOM, size_t) KIND(VALUE_SIZE, size_t) KIND(LENGTH, size_t) \
	KIND(FROM_OFFSET, size_t) KIND(TO_OFFSET, size_t) KIND(SIZES, const size_t *) KIND(TRIPLE, const size_t *) \
	KIND(TEXT, const char *) KIND(PROPERTIES, const cl_ulong *) \
	KIND(CONTEXT_PROPERTIES, const cl_context_properties *) KIND(PARTITION, const cl_device_partition_property *) \
	/* Objects. LAUNCHED is a kernel whose arguments count. */ \
	KIND(PLATFORM, cl_platform_id) KIND(DEVICE, cl_device_id) KIND(CONTEXT, cl_context) \
	KIND(QUEUE, cl_command_queue) KIND(PROGRAM, cl_program) KIND(KERNEL, cl_kernel) KIND(LAUNCHED, cl_kernel) \
	KIND(EVENT, cl_event) KIND(COMMANDS, void *) KIND(BUFFER, cl_mem) KIND(FROM_BUFFER, cl_mem) \
	KIND(TO_BUFFER, cl_mem) KIND(DEVICES, const cl_device_id *) KIND(PROGRAMS, const cl_program *) \
	KIND(BUFFERS, const cl_mem *) KIND(QUEUES, const cl_command_queue *) \
	/* Memory. The first three are results. */ \
	KIND(MEMORY, void *) KIND(USM, void *) KIND(MAPPING, void *) KIND(POINTER, const void *) \
	KIND(POINTERS, const void **) KIND(TO, void *) KIND(FROM, const void *) KIND(BACKING, void *) \
	KIND(MAPPED, void *) KIND(UNMAPPED, void *) KIND(FREED, void *) KIND(FREED_LIST, void **) \
	KIND(BUFFER_REGION, const void *) KIND(IMAGE_FORMAT, const cl_image_format *) \
	KIND(IMAGE_DESCRIPTION, const cl_image_desc *) \
	/* Values of VALUE_SIZE bytes, and what else kernels and programs are given. */ \
	KIND(PATTERN, const void *) KIND(ARGUMENT, const void *) KIND(EXEC_INFO, const void *) \
	KIND(POINTER_ARGUMENT, const void *) KIND(SOURCES, const char **) KIND(SOURCE_LENGTHS, const size_t *) \
	KIND(BINARIES, const unsigned char **) \
	/* Order. */ \
	KIND(WAIT_COUNT, cl_uint) KIND(WAIT_LIST, const cl_event *) KIND(EVENT_OUT, cl_event *) \
	KIND(POINTS, const cl_uint *) KIND(POINT_OUT, cl_uint *) KIND(MUTABLE_OUT, void *) \
	KIND(CONTEXT_NOTIFY, context_notify *) KIND(PROGRAM_NOTIFY, program_notify *) \
	KIND(EVENT_NOTIFY, event_notify *) KIND(FREE_NOTIFY, free_notify *) KIND(USER_DATA, void *) \
	/* What the driver writes. */ \
	KIND(STATUS_OUT, cl_int *) KIND(STATUSES_OUT, cl_int *) KIND(COUNT_OUT, cl_uint *) KIND(ANSWER, void *) \
	KIND(ANSWER_SIZE, size_t *) KIND(INDEX_ANSWER, cl_uint *) KIND(DEVICES_OUT, cl_device_id *) \
	KIND(KERNELS_OUT, cl_kernel *)
/* clang-format on */

#define EVENTS WAIT_COUNT, WAIT_LIST, EVENT_OUT
#define SYNC_POINTS COUNT, POINTS, POINT_OUT, MUTABLE_OUT

#define KIND_VALUE(name, type) KIND_##name,
enum kind {
	KIND_VOID, /* also ends a row */
	KINDS(KIND_VALUE)
};

struct call_row {
	const char *name;
	bool is_extension;
	enum call_class category;
	enum kind result;
	enum kind parameters[MAX_PARAMETERS + 1];
};

struct call {
	const struct call_row *row;
	uint64_t arguments[MAX_PARAMETERS];
	/* The recorder's own, from before the call until after it. */
	uint32_t step;
	uint32_t made;
	uint32_t event;
};

/* The index of the call's first parameter of this kind, or -1. */
static inline int call_find(const struct call *call, enum kind kind)
{
	for (int i = 0; call->row->parameters[i]; i++)
		if (call->row->parameters[i] == kind)
			return i;
	return -1;
}

/* That argument, or 0 if the call has none. */
static inline uint64_t call_number(const struct call *call, enum kind kind)
{
	const int index = call_find(call, kind);
	return index < 0 ? 0 : call->arguments[index];
}

static inline void *word_as_pointer(uint64_t word)
{
	return (void *)(uintptr_t)word; /* NOLINT(performance-no-int-to-ptr) */
}

static inline void *call_pointer(const struct call *call, enum kind kind)
{
	return word_as_pointer(call_number(call, kind));
}
