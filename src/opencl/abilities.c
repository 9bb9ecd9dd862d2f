#include "opencl/abilities.h"

#include <stdlib.h>

#include "base/text.h"

enum {
	WIDEST_USUAL_GROUP = 256
};

/* Gives whether the platform has the function. */
#define RESOLVE(target, table, function)                                                                               \
	(((table)->function = clGetExtensionFunctionAddressForPlatform((target)->platform, #function)) != NULL)

static cl_version version_after(const char *text, const char *prefix)
{
	if (strncmp(text, prefix, strlen(prefix)) != 0)
		return 0;
	char *rest = NULL;
	const uint32_t major = (uint32_t)strtoul(text + strlen(prefix), &rest, 10);
	return CL_MAKE_VERSION(major, *rest == '.' ? (uint32_t)strtoul(rest + 1, NULL, 10) : 0, 0);
}

/* Debian's PoCL sets the capability bit for the all-devices scope though its compiler rejects it: require both. */
static bool has_feature(const struct query *query, const char *feature, cl_device_atomic_capabilities bit)
{
	if (!target_is_at_least(query->target, 3, 0)) {
		char language[64];
		ask_text(query, CL_DEVICE_OPENCL_C_VERSION, language, sizeof language);
		return version_after(language, "OpenCL C ") >= CL_MAKE_VERSION(2, 0, 0);
	}
	return lists_name(query, CL_DEVICE_OPENCL_C_FEATURES, feature, NULL) &&
	       (ask_ulong(query, CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES) & bit) == bit;
}

static struct language ask_language(const struct query *query)
{
	struct language language = {
		.device_scope = has_feature(query, "__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE),
		.all_devices_scope =
			has_feature(query, "__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES),
		.acquire_release =
			has_feature(query, "__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL),
		.sequential_consistency =
			has_feature(query, "__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST),
		.generic_pointers = has_feature(query, "__opencl_c_generic_address_space", 0),
		.program_variables = has_feature(query, "__opencl_c_program_scope_global_variables", 0),
		.int64_atomics = has_extension(query, "cl_khr_int64_base_atomics") &&
				 has_extension(query, "cl_khr_int64_extended_atomics"),
		.halves = has_extension(query, "cl_khr_fp16"),
		.doubles = has_extension(query, "cl_khr_fp64"),
		.may_have_ptx = has_extension(query, "cl_nv_compiler_options"),
	};
	if (language.device_scope || language.all_devices_scope || language.generic_pointers ||
	    language.program_variables)
		language.standard = target_is_at_least(query->target, 3, 0) ? "CL3.0" : "CL2.0";
	return language;
}

static const char *find_unified_skip_reason(const struct query *query)
{
	struct target *target = query->target;
	if (!has_extension(query, UNIFIED_EXTENSION))
		return "the device has no unified SVM";
	cl_version revision = 0;
	if (!lists_name(query, CL_DEVICE_EXTENSIONS_WITH_VERSION, UNIFIED_EXTENSION, &revision))
		return "the device does not tell its revision of unified SVM";
	TEXT_FORMAT(target->device.unified_svm, "%u.%u.%u", CL_VERSION_MAJOR(revision), CL_VERSION_MINOR(revision),
		    CL_VERSION_PATCH(revision));
	if (revision < UNIFIED_OLDEST_REVISION || revision >= UNIFIED_FIRST_UNKNOWN_REVISION)
		return "the device's revision of unified SVM is not one of 0.2.0 to 0.9.x";

	struct unified_functions *functions = &target->unified.functions;
	const bool whole = RESOLVE(target, functions, clSVMAllocWithPropertiesKHR) &&
			   RESOLVE(target, functions, clSVMFreeWithPropertiesKHR) &&
			   RESOLVE(target, functions, clGetSVMPointerInfoKHR) &&
			   RESOLVE(target, functions, clGetSVMSuggestedTypeIndexKHR);
	return whole ? NULL : "the driver names unified SVM and lacks its functions";
}

static void ask_unified(const struct query *query)
{
	struct target *target = query->target;
	struct unified_support *offer = &target->unified;
	offer->skip_reason = find_unified_skip_reason(query);
	if (offer->skip_reason)
		return;
	size_t size = 0;
	void *types = ask_any_size(query, UNIFIED_DEVICE_TYPES, &size);
	offer->type_count = (uint32_t)(size / sizeof offer->types[0]);
	memcpy(offer->types, types, smaller(size, sizeof offer->types));
	free(types);

	size_t atom_size = 0;
	if (clGetDeviceInfo(target->handle, UNIFIED_DEVICE_ATOM_SIZE, sizeof atom_size, &atom_size, NULL) != CL_SUCCESS)
		atom_size = (target->svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0;
	offer->atom_size = (uint32_t)atom_size;
}

static void ask_usm(const struct query *query)
{
	struct target *target = query->target;
	struct usm_support *usm = &target->usm;
	if (!has_extension(query, "cl_intel_unified_shared_memory"))
		return;
	const bool whole = RESOLVE(target, usm, clDeviceMemAllocINTEL) && RESOLVE(target, usm, clHostMemAllocINTEL) &&
			   RESOLVE(target, usm, clSharedMemAllocINTEL) && RESOLVE(target, usm, clMemFreeINTEL) &&
			   RESOLVE(target, usm, clMemBlockingFreeINTEL) &&
			   RESOLVE(target, usm, clGetMemAllocInfoINTEL) &&
			   RESOLVE(target, usm, clSetKernelArgMemPointerINTEL) &&
			   RESOLVE(target, usm, clEnqueueMemFillINTEL) && RESOLVE(target, usm, clEnqueueMemcpyINTEL);
	if (!whole)
		return;
	(void)RESOLVE(target, usm, clEnqueueMigrateMemINTEL);
	usm->types[USM_DEVICE] = ask_ulong(query, CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL);
	usm->types[USM_HOST] = ask_ulong(query, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL);
	usm->types[USM_SHARED] = ask_ulong(query, CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL);
	usm->across_devices = ask_ulong(query, CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL);
}

static const char *find_command_buffer_skip_reason(const struct query *query)
{
	struct target *target = query->target;
	struct command_buffer_functions *functions = &target->command_buffers.functions;
	const bool whole = RESOLVE(target, functions, clCreateCommandBufferKHR) &&
			   RESOLVE(target, functions, clFinalizeCommandBufferKHR) &&
			   RESOLVE(target, functions, clReleaseCommandBufferKHR) &&
			   RESOLVE(target, functions, clEnqueueCommandBufferKHR) &&
			   RESOLVE(target, functions, clCommandBarrierWithWaitListKHR) &&
			   RESOLVE(target, functions, clCommandNDRangeKernelKHR) &&
			   RESOLVE(target, functions, clCommandSVMMemcpyKHR) &&
			   RESOLVE(target, functions, clCommandSVMMemFillKHR);
	if (!whole)
		return "the driver names command buffers and lacks some of their functions";

	/* Only one workload needs these answers, so a refusal must not make the device unusable. */
	cl_command_queue_properties required = 0;
	cl_command_queue_properties supported = 0;
	clGetDeviceInfo(target->handle, COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES, sizeof required, &required, NULL);
	clGetDeviceInfo(target->handle, COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES, sizeof supported, &supported, NULL);
	target->command_buffers.takes_unordered_queues = supported & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
	return required ? "the device's command buffers need queues with special properties" : "";
}

/* Another revision may have other signatures, and a call with the wrong one would look like a crash of the driver. */
static void ask_command_buffers(const struct query *query)
{
	struct command_buffer_support *support = &query->target->command_buffers;
	cl_version revision = 0;
	if (!has_extension(query, COMMAND_BUFFER_EXTENSION))
		TEXT_COPY(support->skip_reason, "the device has no " COMMAND_BUFFER_EXTENSION);
	else if (!lists_name(query, CL_DEVICE_EXTENSIONS_WITH_VERSION, COMMAND_BUFFER_EXTENSION, &revision))
		TEXT_COPY(support->skip_reason, "the device does not tell its revision of " COMMAND_BUFFER_EXTENSION);
	else if (revision != CL_MAKE_VERSION(0, 9, 6) && revision != CL_MAKE_VERSION(1, 0, 0))
		TEXT_FORMAT(support->skip_reason,
			    "the device has revision %u.%u.%u of " COMMAND_BUFFER_EXTENSION
			    ", and svmsoak knows only 0.9.6 and 1.0.0",
			    CL_VERSION_MAJOR(revision), CL_VERSION_MINOR(revision), CL_VERSION_PATCH(revision));
	else
		TEXT_COPY(support->skip_reason, find_command_buffer_skip_reason(query));
}

/* A driver that has no sub-devices may refuse these queries, which must not make its device unusable. */
static uint32_t ask_sub_device_units(const struct target *target)
{
	cl_uint most = 0;
	cl_device_partition_property ways[16] = { 0 };
	clGetDeviceInfo(target->handle, CL_DEVICE_PARTITION_MAX_SUB_DEVICES, sizeof most, &most, NULL);
	clGetDeviceInfo(target->handle, CL_DEVICE_PARTITION_PROPERTIES, sizeof ways, ways, NULL);
	const uint32_t half = target->compute_units / 2;
	for (size_t i = 0; i < COUNT_OF(ways); i++)
		if (ways[i] == CL_DEVICE_PARTITION_EQUALLY && half > 0 && target->compute_units / half <= most)
			return half;
	return 0;
}

static void ask_group_sizes(const struct query *query)
{
	struct target *target = query->target;
	size_t widest = 0;
	size_t size = 0;
	ask(query, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof widest, &widest);
	size_t *dimensions = ask_any_size(query, CL_DEVICE_MAX_WORK_ITEM_SIZES, &size);
	target->widest_group = (uint32_t)(size >= sizeof *dimensions ? smaller(widest, dimensions[0]) : widest);
	for (size_t i = 0; i < smaller(size / sizeof *dimensions, COUNT_OF(target->group_limits)); i++)
		target->group_limits[i] = (uint32_t)smaller(widest, dimensions[i]);
	free(dimensions);
	/* OpenCL 2.x always has them. They need a program that is built as OpenCL C 2.0 or later. */
	target->has_uneven_groups =
		target->language.standard &&
		(!target_is_at_least(target, 3, 0) || ask_uint(query, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT));

	/* A CPU is fastest when one work-item walks through a whole tile. */
	target->group_size = 1;
	while (!device_is_cpu(&target->device) &&
	       (uint64_t)target->group_size * 2 <= smaller(target->widest_group, WIDEST_USUAL_GROUP))
		target->group_size *= 2;
}

void ask_abilities(const struct query *query)
{
	struct target *target = query->target;
	struct device *device = &target->device;
	target->version = version_after(device->opencl, "OpenCL ");
	target->svm = target_is_at_least(target, 2, 0) ? ask_ulong(query, CL_DEVICE_SVM_CAPABILITIES) : 0;
	target->max_allocation = ask_ulong(query, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
	target->compute_units = ask_uint(query, CL_DEVICE_MAX_COMPUTE_UNITS);
	target->has_host_sized_pointers = ask_uint(query, CL_DEVICE_ADDRESS_BITS) == 8 * sizeof(void *);
	target->has_unordered_queues =
		ask_ulong(query, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
	target->sub_buffer_alignment = ask_uint(query, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
	target->has_linker = target_is_at_least(target, 1, 2) && ask_uint(query, CL_DEVICE_LINKER_AVAILABLE);
	target->has_images = ask_uint(query, CL_DEVICE_IMAGE_SUPPORT);
	target->sub_device_units = ask_sub_device_units(target);
	target->quirks = quirks_of(device);
	target->language = ask_language(query);
	ask_group_sizes(query);
	ask_unified(query);
	ask_usm(query);
	ask_command_buffers(query);
	if (has_extension(query, "cl_nv_create_buffer"))
		(void)RESOLVE(target, target, clCreateBufferNV);
	device->has_svm = target->svm != 0 || target->unified.type_count > 0 || target->usm.types[USM_DEVICE] != 0;
	device->memory_bytes = ask_ulong(query, CL_DEVICE_GLOBAL_MEM_SIZE);

	/* The query is deprecated, so a driver may refuse it. */
	cl_bool unified = CL_FALSE;
	clGetDeviceInfo(target->handle, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified, NULL);
	device->in_host_memory = unified || device_is_cpu(device);
}
