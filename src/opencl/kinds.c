#include "opencl/kinds.h"

#include "base/text.h"
#include "opencl/allocators.h"

enum {
	ANY_UNIFIED = CAN_HOST_WATCH - 1,
	ANY_SVM = CAN_BE_SHARED | CAN_BE_MAPPED | CAN_DO_ATOMICS | CAN_HOLD_POINTERS | CAN_FREE_IN_QUEUE |
		  CAN_CROSS_DEVICES | CAN_TAKE_SVM_COMMANDS,
	BUFFER_SVM = ANY_SVM | CAN_MIGRATE | CAN_BACK_BUFFERS,
	COARSE = BUFFER_SVM | LIVES_ON_DEVICE,
	FINE = BUFFER_SVM | CAN_HOST_TOUCH,
	SYSTEM = ANY_SVM | CAN_HOST_TOUCH | CAN_HOST_RACE | LIVES_ON_HOST,
	ANY_USM = CAN_BE_SHARED | CAN_DO_ATOMICS | CAN_HOLD_POINTERS | CAN_GO_UNLISTED,
	DEVICE_USM = ANY_USM | LIVES_ON_DEVICE,
	REACHABLE_USM = ANY_USM | CAN_HOST_TOUCH | CAN_HOST_RACE | CAN_CROSS_DEVICES,
	BUFFER = CAN_RUN_KERNELS | LIVES_ON_DEVICE,
	PINNED = CAN_RUN_KERNELS | CAN_HOST_TOUCH | CAN_HOST_WATCH | LIVES_ON_HOST,
};

const struct kind_summary kind_summaries[] = {
	{ "coarse", "Coarse-grain SVM, which the host reaches by map or copy", NULL, COARSE },
	{ "fine", "Fine-grain SVM, which the host reaches directly between commands", NULL, FINE },
	{ "fine-atomic", "Fine-grain SVM with atomics, which the host reaches while a kernel runs", NULL,
	  FINE | CAN_HOST_RACE },
	{ "system", "Memory from malloc and mmap, on a device with fine-grain system SVM", NULL, SYSTEM },
	{ "unified-N", "Type N of cl_khr_unified_svm, such as unified-0", "", ANY_UNIFIED },
	{ "unified-N-malloc", "A system-allocated type N, from malloc and mmap", "-malloc",
	  ANY_UNIFIED & ~LIVES_ON_DEVICE },
	{ "usm-device", "Intel's device USM, which the host reaches by copy", NULL, DEVICE_USM },
	{ "usm-host", "Intel's host USM", NULL, REACHABLE_USM },
	{ "usm-shared", "Intel's shared USM", NULL, REACHABLE_USM },
	{ "buffer", "Plain buffers, for the memory that SVM cannot cover", NULL, BUFFER },
	{ "pinned", "Host memory from cl_nv_create_buffer, which the host reaches while a kernel runs", NULL, PINNED },
	{ NULL },
};

/* With no host access, the driver keeps no copy in host memory. */
const struct memory_kind plain_buffer = { "buffer", .capabilities = BUFFER, .allocator = &buffer_allocator,
					  .selector = CL_MEM_HOST_NO_ACCESS };
const struct memory_kind open_buffer = { "buffer", .capabilities = BUFFER, .allocator = &buffer_allocator };
const struct memory_kind pinned_staging = { "pinned host", .capabilities = CAN_HOST_TOUCH,
					    .allocator = &staging_allocator, .selector = CL_MEM_ALLOC_HOST_PTR };

static uint32_t granted_if(bool condition, uint32_t capabilities)
{
	return condition ? capabilities : 0;
}

static void add_kind(struct kind_list *list, const struct target *target, struct memory_kind kind)
{
	kind.capabilities &= ~granted_if(!target->has_host_sized_pointers, CAN_HOLD_POINTERS);
	kind.capabilities &= ~granted_if(!target_is_at_least(target, 2, 1), CAN_MIGRATE);
	if (!kind.skip_reason && !block_is_usable(&(struct block){ .kind = &kind }))
		kind.skip_reason = "nothing could both write and read it";
	list->kinds[list->count++] = kind;
}

static const char *unless_device_has(const struct target *target, cl_device_svm_capabilities bits,
				     const char *skip_reason)
{
	return (target->svm & bits) == bits ? NULL : skip_reason;
}

static void add_core_kinds(struct kind_list *list, const struct target *target)
{
	/* No query tells where a card keeps fine-grain memory, and ROCm keeps it in the host's RAM. */
	const uint32_t fine = FINE | granted_if(!target->device.in_host_memory, LIVES_ON_HOST);
	const struct memory_kind kinds[] = {
		{ "coarse", unless_device_has(target, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, "the device has no SVM"),
		  COARSE, CAN_RUN_KERNELS, 0, &svm_allocator, 0 },
		{ "fine",
		  unless_device_has(target, CL_DEVICE_SVM_FINE_GRAIN_BUFFER, "the device has no fine-grain SVM"), fine,
		  CAN_RUN_KERNELS, 1, &svm_allocator, CL_MEM_SVM_FINE_GRAIN_BUFFER },
		{ "fine-atomic",
		  unless_device_has(target, CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_ATOMICS,
				    "the device has no fine-grain SVM with atomics"),
		  fine | CAN_HOST_RACE, CAN_RUN_KERNELS, 1, &svm_allocator,
		  CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS },
		{ "system", unless_device_has(target, CL_DEVICE_SVM_FINE_GRAIN_SYSTEM, "the device has no system SVM"),
		  SYSTEM & ~granted_if(!(target->svm & CL_DEVICE_SVM_ATOMICS), CAN_HOST_RACE), 0, 1, &malloc_allocator,
		  0 },
	};
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		add_kind(list, target, kinds[i]);
}

/* Indirect access covers other threads' blocks too, which the host may be using: that needs concurrent access. */
static bool indirect_access_is_harmless(const struct unified_support *offer)
{
	for (uint32_t i = 0; i < smaller(offer->type_count, MAX_UNIFIED_TYPES); i++)
		if ((offer->types[i] & UNIFIED_INDIRECT_ACCESS) && !(offer->types[i] & UNIFIED_CONCURRENT_ACCESS) &&
		    (offer->types[i] & (UNIFIED_HOST_READ | UNIFIED_HOST_WRITE | UNIFIED_HOST_MAP)))
			return false;
	return true;
}

static struct memory_kind unified_kind(const struct unified_support *offer, uint32_t index)
{
	static const uint32_t meanings[][2] = {
		{ UNIFIED_DEVICE_READ, CAN_KERNELS_READ },
		{ UNIFIED_DEVICE_WRITE, CAN_KERNELS_WRITE },
		{ UNIFIED_HOST_READ, CAN_HOST_READ },
		{ UNIFIED_HOST_WRITE, CAN_HOST_WRITE },
		{ UNIFIED_HOST_MAP, CAN_BE_MAPPED },
		{ UNIFIED_DEVICE_ATOMICS, CAN_DO_ATOMICS },
		{ UNIFIED_SINGLE_ADDRESS_SPACE, CAN_HOLD_POINTERS },
		{ UNIFIED_CONCURRENT_ATOMICS | UNIFIED_HOST_READ | UNIFIED_HOST_WRITE, CAN_HOST_RACE },
		{ UNIFIED_CONTEXT_ACCESS, CAN_CROSS_DEVICES },
		{ UNIFIED_SYSTEM_ALLOCATED, CAN_CROSS_DEVICES },
		{ UNIFIED_HOST_OWNED, LIVES_ON_HOST },
		{ UNIFIED_SYSTEM_ALLOCATED, LIVES_ON_HOST },
	};
	const cl_bitfield bits = offer->types[index];
	struct memory_kind kind = {
		.skip_reason = bits ? NULL : "the platform has this type and the device does not",
		.capabilities = CAN_BE_POINTED_AT | CAN_TAKE_SVM_COMMANDS | CAN_FREE_IN_QUEUE | CAN_MIGRATE |
				granted_if((bits & UNIFIED_INDIRECT_ACCESS) && indirect_access_is_harmless(offer),
					   CAN_GO_UNLISTED),
		.deniable = CAN_RUN_KERNELS | CAN_HOST_TOUCH,
		.granule = bits & UNIFIED_CONCURRENT_ACCESS ? offer->atom_size : 0,
		.allocator = &unified_allocator,
		.selector = index,
	};
	for (size_t i = 0; i < COUNT_OF(meanings); i++)
		kind.capabilities |= granted_if((bits & meanings[i][0]) == meanings[i][0], meanings[i][1]);
	kind.capabilities |=
		granted_if((bits & UNIFIED_DEVICE_OWNED) && !(kind.capabilities & (CAN_HOST_TOUCH | LIVES_ON_HOST)),
			   LIVES_ON_DEVICE);
	TEXT_FORMAT(kind.name, "unified-%u", index);
	return kind;
}

static void add_unified_kinds(struct kind_list *list, const struct target *target)
{
	const struct unified_support *offer = &target->unified;
	for (uint32_t i = 0; i < smaller(offer->type_count, MAX_UNIFIED_TYPES); i++) {
		struct memory_kind kind = unified_kind(offer, i);
		add_kind(list, target, kind);
		if (!(offer->types[i] & UNIFIED_SYSTEM_ALLOCATED))
			continue;
		TEXT_APPEND(kind.name, "-malloc");
		kind.capabilities &= ~(CAN_MIGRATE | CAN_GO_UNLISTED);
		kind.deniable = 0;
		kind.allocator = &malloc_allocator;
		add_kind(list, target, kind);
	}
	const char *skip_reason = offer->skip_reason ? offer->skip_reason : "the device lists no type of unified SVM";
	if (offer->type_count > MAX_UNIFIED_TYPES)
		skip_reason = "only the first 32 types are tested";
	if (offer->type_count == 0 || offer->type_count > MAX_UNIFIED_TYPES)
		add_kind(list, target,
			 (struct memory_kind){ "unified-N", skip_reason, .allocator = &unified_allocator });
}

static void add_usm_kind(struct kind_list *list, const struct target *target, enum usm_type type, const char *name)
{
	const cl_bitfield bits = target->usm.types[type];
	const bool reachable = type != USM_DEVICE;
	const bool concurrent = reachable && (bits & CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL);
	struct memory_kind kind = {
		.skip_reason = bits & CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL ? NULL : "the device has no such Intel USM",
		.capabilities =
			CAN_BE_SHARED | CAN_HOLD_POINTERS | (reachable ? CAN_HOST_TOUCH : LIVES_ON_DEVICE) |
			granted_if(bits & CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL, CAN_DO_ATOMICS) |
			granted_if(reachable && (bits & CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL),
				   CAN_HOST_RACE) |
			granted_if(concurrent || !reachable, CAN_GO_UNLISTED) |
			granted_if(type == USM_SHARED && target->usm.clEnqueueMigrateMemINTEL, CAN_MIGRATE) |
			granted_if(type == USM_SHARED && (bits & ~target->usm.across_devices) == 0, CAN_CROSS_DEVICES) |
			granted_if(type == USM_HOST, LIVES_ON_HOST | CAN_CROSS_DEVICES),
		/* The extension names no granule, but core fine-grain SVM shows that the hardware has one of a byte. */
		.granule = concurrent && (target->svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER),
		.allocator = &usm_allocator,
		.selector = type,
	};
	TEXT_COPY(kind.name, name);
	add_kind(list, target, kind);
}

void kind_list_find(struct kind_list *list, const struct target *target)
{
	list->count = 0;
	add_core_kinds(list, target);
	add_unified_kinds(list, target);
	add_usm_kind(list, target, USM_DEVICE, "usm-device");
	add_usm_kind(list, target, USM_HOST, "usm-host");
	add_usm_kind(list, target, USM_SHARED, "usm-shared");
	add_kind(list, target, plain_buffer);
	add_kind(list, target,
		 (struct memory_kind){ "pinned",
				       target->clCreateBufferNV ? NULL : "the driver has no cl_nv_create_buffer",
				       PINNED, .granule = 1, .allocator = &pinned_allocator });
}
