#include <errno.h>
#include <inttypes.h>

#include "harness/verify/conformance.h"
#include "opencl/allocators.h"

enum {
	MAX_BLOCK_BYTES = 4096,
	MAX_DEVICES = 256,
	MAX_LIST = 256,
};

#define UNDEFINED_BIT ((cl_bitfield)1 << 62)

struct type_list {
	cl_bitfield types[MAX_LIST];
	size_t size;
};

static const struct target *target_of(const struct round *round)
{
	return round->queues->context->target;
}

static const struct unified_functions *functions_of(const struct round *round)
{
	return &target_of(round)->unified.functions;
}

static void check_own_type(struct round *round, cl_bitfield bits)
{
	const bool unassociated = bits & UNIFIED_DEVICE_UNASSOCIATED;
	const bool reachable = bits & (UNIFIED_HOST_READ | UNIFIED_HOST_WRITE);
	conformance_rule(round, "type_bits", !(bits & UNIFIED_DEVICE_OWNED) || !unassociated,
			 "the type is owned by a device and yet needs none");
	conformance_rule(round, "type_bits", !(bits & UNIFIED_HOST_OWNED) || (unassociated && reachable),
			 "the type is owned by the host, and needs a device or keeps the host out");
}

/* Devices without the extension refuse the query, and are left out. */
static int check_type_lists(struct round *round)
{
	struct queues *queues = round->queues;
	cl_platform_id platform = target_of(round)->platform;
	struct type_list shared = { 0 };
	cl_device_id devices[MAX_DEVICES];
	cl_uint device_count = 0;
	if (QUEUES_CALL(queues, clGetPlatformInfo, platform, UNIFIED_PLATFORM_TYPES, sizeof shared.types, shared.types,
			&shared.size) < 0 ||
	    QUEUES_CALL(queues, clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &device_count) < 0)
		return -EIO;
	conformance_value(round, "list_length", 0, shared.size % sizeof(cl_bitfield),
			  "the odd part of the platform's list");

	struct type_list common = { 0 };
	for (cl_uint d = 0; d < smaller(device_count, MAX_DEVICES); d++) {
		struct type_list own = { 0 };
		if (CONFORMANCE_CALL(round, clGetDeviceInfo, devices[d], UNIFIED_DEVICE_TYPES, sizeof own.types,
				     own.types, &own.size) != CL_SUCCESS)
			continue;
		conformance_value(round, "list_length", shared.size, own.size, "the size of device %u's list of types",
				  d);
		for (size_t t = 0; t < shared.size / sizeof(cl_bitfield); t++) {
			conformance_rule(round, "list_superset", !own.types[t] || !(shared.types[t] & ~own.types[t]),
					 "type %zu of device %u, 0x%" PRIx64
					 ", lacks bits of the platform's 0x%" PRIx64,
					 t, d, own.types[t], shared.types[t]);
			if (own.types[t])
				common.types[t] = common.types[t] ? common.types[t] & own.types[t] : own.types[t];
		}
	}
	for (size_t t = 0; t < shared.size / sizeof(cl_bitfield); t++)
		conformance_value(round, "list_common", common.types[t], shared.types[t],
				  "the platform's type %zu, which is what its devices have in common,", t);
	return 0;
}

/* `block` is NULL for a pointer that the driver does not know. */
static int expect_description(struct round *round, const char *check, const void *pointer, const struct block *block)
{
	const struct target *target = target_of(round);
	cl_properties properties[MAX_UNIFIED_PROPERTIES] = { 0 };
	const size_t count = block ? unified_properties(target, block, properties) : 0;
	cl_properties given[UNIFIED_ALLOC_ALIGNMENT - UNIFIED_ALLOC_DEVICE + 1] = { 0 };
	for (size_t i = 0; i + 1 < count; i += 2)
		given[properties[i] - UNIFIED_ALLOC_DEVICE] = properties[i + 1];
	/* With no device given, the one that the block is associated with is meant. */
	cl_device_id device = given[0] && round->number % 2 ? NULL : target->handle;
	const struct {
		cl_uint name;
		size_t size;
		const void *expected;
	} questions[] = {
		{ UNIFIED_INFO_TYPE_INDEX, sizeof(cl_uint),
		  &(cl_uint){ block ? (cl_uint)block->kind->selector : CL_UINT_MAX } },
		{ UNIFIED_INFO_CAPABILITIES, sizeof(cl_bitfield),
		  &(cl_bitfield){ block ? target->unified.types[block->kind->selector] : 0 } },
		{ UNIFIED_INFO_PROPERTIES, count * sizeof properties[0], properties },
		{ UNIFIED_INFO_ACCESS_FLAGS, sizeof(cl_bitfield),
		  &given[UNIFIED_ALLOC_ACCESS_FLAGS - UNIFIED_ALLOC_DEVICE] },
		{ UNIFIED_INFO_BASE, sizeof(void *), &(void *){ block ? block->pointer : NULL } },
		{ UNIFIED_INFO_SIZE, sizeof(size_t), &(size_t){ block ? block->size : 0 } },
		{ UNIFIED_INFO_DEVICE, sizeof(void *), &given[0] },
	};
	for (size_t i = 0; i < COUNT_OF(questions); i++) {
		uint64_t answer[2 * MAX_UNIFIED_PROPERTIES] = { 0 };
		size_t size = 0;
		if (QUEUES_CALL_VIA(round->queues, functions_of(round), clGetSVMPointerInfoKHR,
				    round->queues->context->handle, device, pointer, questions[i].name, sizeof answer,
				    answer, &size) < 0)
			return -EIO;
		conformance_rule(
			round, check, size == questions[i].size && memcmp(answer, questions[i].expected, size) == 0,
			"clGetSVMPointerInfoKHR 0x%04x gave a wrong answer of %zu bytes, which begins with 0x%" PRIx64,
			questions[i].name, size, answer[0]);
	}
	return 0;
}

/* If the driver takes such a free, it is anyone's guess whether the block is gone, so it is left alone. */
static void try_invalid_free(struct round *round, struct block *block)
{
	const bool with_flag = block->size == 1 || round->number % 2;
	struct block kept = *block;
	block_disown(round->queues, block);
	block->pointer = NULL;
	allocator_enter(round->queues);
	const cl_int status = CONFORMANCE_CALL_VIA(round, functions_of(round), clSVMFreeWithPropertiesKHR,
						   round->queues->context->handle, NULL, with_flag ? UNDEFINED_BIT : 0,
						   kept.pointer + !with_flag);
	allocator_leave(round->queues);
	conformance_status(round, with_flag ? "free_flag" : "free_interior", CL_INVALID_VALUE, status,
			   with_flag ? "a free with an undefined flag" : "a free of an interior pointer");
	if (status != CL_SUCCESS)
		kept.kind->allocator->release(round->queues, &kept);
}

static void try_invalid_uses(struct round *round, struct block *block)
{
	const struct unified_functions *functions = functions_of(round);
	cl_context context = round->queues->context->handle;
	uint64_t answer = 0;
	conformance_status(round, "info_name", CL_INVALID_VALUE,
			   CONFORMANCE_CALL_VIA(round, functions, clGetSVMPointerInfoKHR, context, NULL, block->pointer,
						0, sizeof answer, &answer, NULL),
			   "clGetSVMPointerInfoKHR with an undefined name");
	conformance_status(round, "info_room", CL_INVALID_VALUE,
			   CONFORMANCE_CALL_VIA(round, functions, clGetSVMPointerInfoKHR, context, NULL, block->pointer,
						UNIFIED_INFO_BASE, 1, &answer, NULL),
			   "clGetSVMPointerInfoKHR with too little room");
	conformance_status(round, "free_null", CL_SUCCESS,
			   CONFORMANCE_CALL_VIA(round, functions, clSVMFreeWithPropertiesKHR, context, NULL, 0, NULL),
			   "clSVMFreeWithPropertiesKHR of NULL");
	try_invalid_free(round, block);
}

static int check_pointer_info(struct round *round)
{
	struct rng *rng = &round->rng;
	struct block block = { .kind = round->kind, .size = rng_size(rng, MAX_BLOCK_BYTES) };
	block.alignment = (1U << rng_below(rng, 9)) / 2;
	block.denied = rng_denial(rng, round->kind);
	int r = round_obtain(round, &block, NULL, NULL);
	if (r == 0 && (expect_description(round, "info_base", block.pointer, &block) < 0 ||
		       expect_description(round, "info_interior", block.pointer + block.size - 1, &block) < 0 ||
		       expect_description(round, "info_foreign", &block, NULL) < 0 ||
		       expect_description(round, "info_foreign", NULL, NULL) < 0))
		r = -EIO;
	if (r == 0)
		try_invalid_uses(round, &block);
	block_free(round->queues, &block);
	return r;
}

static int check_suggestions(struct round *round)
{
	const struct target *target = target_of(round);
	const struct unified_functions *functions = functions_of(round);
	cl_context context = round->queues->context->handle;
	const cl_properties properties[] = { UNIFIED_ALLOC_DEVICE, (uintptr_t)target->handle, 0 };
	const cl_bitfield required = target->unified.types[round->kind->selector] & rng_next(&round->rng);
	const cl_bitfield desired = rng_below(&round->rng, 2 * (uint64_t)UNIFIED_INDIRECT_ACCESS);
	cl_uint index = CL_UINT_MAX;
	cl_uint no_index = 0;
	if (QUEUES_CALL_VIA(round->queues, functions, clGetSVMSuggestedTypeIndexKHR, context, required, desired,
			    properties, MAX_BLOCK_BYTES, &index) < 0 ||
	    QUEUES_CALL_VIA(round->queues, functions, clGetSVMSuggestedTypeIndexKHR, context, UNDEFINED_BIT, 0,
			    properties, 0, &no_index) < 0)
		return -EIO;
	const bool fits = index < target->unified.type_count &&
			  (index >= MAX_UNIFIED_TYPES || !(required & ~target->unified.types[index]));
	conformance_rule(round, "suggestion", fits,
			 "type %u was suggested for the capabilities 0x%" PRIx64 ", and lacks some", index, required);
	conformance_value(round, "suggestion", CL_UINT_MAX, no_index, "the type suggested for an undefined capability");
	conformance_status(round, "suggestion_result", CL_INVALID_VALUE,
			   CONFORMANCE_CALL_VIA(round, functions, clGetSVMSuggestedTypeIndexKHR, context, required, 0,
						properties, 0, NULL),
			   "clGetSVMSuggestedTypeIndexKHR with nowhere to answer");
	return 0;
}

static int try_invalid_allocations(struct round *round)
{
	const struct target *target = target_of(round);
	const cl_uint own = (cl_uint)round->kind->selector;
	const struct {
		const char *check;
		cl_properties more[2];
		size_t size;
		cl_uint type;
		cl_int expected;
		const char *request;
	} requests[] = {
		{ "alloc_size", { 0 }, 0, own, CL_SUCCESS, "an allocation of no bytes" },
		{ "alloc_type", { 0 }, 64, target->unified.type_count, CL_INVALID_VALUE, "a type past the last" },
		{ "alloc_alignment",
		  { UNIFIED_ALLOC_ALIGNMENT, 24 },
		  64,
		  own,
		  CL_INVALID_PROPERTY,
		  "an alignment of 24" },
		{ "alloc_repeat",
		  { UNIFIED_ALLOC_DEVICE, (uintptr_t)target->handle },
		  64,
		  own,
		  CL_INVALID_PROPERTY,
		  "a repeated property" },
		{ "alloc_property", { 1, 1 }, 64, own, CL_INVALID_PROPERTY, "an undefined property" },
	};
	int r = 0;
	allocator_enter(round->queues);
	for (size_t i = 0; i < COUNT_OF(requests) && r == 0; i++) {
		const cl_properties properties[] = { UNIFIED_ALLOC_DEVICE, (uintptr_t)target->handle,
						     requests[i].more[0], requests[i].more[1], 0 };
		cl_context context = round->queues->context->handle;
		cl_int status = CL_INVALID_OPERATION;
		void *pointer = CONFORMANCE_CALL_VIA(round, functions_of(round), clSVMAllocWithPropertiesKHR, context,
						     properties, requests[i].type, requests[i].size, &status);
		if (conformance_status(round, requests[i].check, requests[i].expected, status, requests[i].request))
			conformance_rule(round, requests[i].check, !pointer, "%s gave memory", requests[i].request);
		if (pointer)
			r = QUEUES_CALL_VIA(round->queues, functions_of(round), clSVMFreeWithPropertiesKHR, context,
					    NULL, 0, pointer);
	}
	allocator_leave(round->queues);
	return r;
}

int query_unified_svm(struct round *round)
{
	check_own_type(round, target_of(round)->unified.types[round->kind->selector]);
	if (check_type_lists(round) < 0 || check_suggestions(round) < 0)
		return -EIO;
	const int r = check_pointer_info(round);
	return r < 0 ? r : try_invalid_allocations(round);
}
