#include "opencl/target_list.h"

#include <ctype.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/heap.h"
#include "base/text.h"
#include "opencl/abilities.h"

#define PCI_DEVICES "/sys/bus/pci/devices/"

static bool is_from_amd(const char *folder)
{
	char path[PATH_MAX];
	char *vendor = NULL;
	struct error error;
	TEXT_FORMAT(path, "%s/vendor", folder);
	const bool is_amd = file_read_text(path, KIB, &vendor, &error) == 0 && strcmp(text_trim(vendor), "0x1002") == 0;
	free(vendor);
	return is_amd;
}

/*
 * AMD's own query gives no PCI domain, so that is looked up. Where several domains have an AMD device at this place,
 * the address stays unknown: a guess could watch the wrong card.
 */
static void ask_amd_address(const struct query *query)
{
	struct device *device = &query->target->device;
	cl_device_topology_amd topology = { 0 };
	if (clGetDeviceInfo(query->target->handle, CL_DEVICE_TOPOLOGY_AMD, sizeof topology, &topology, NULL) !=
		    CL_SUCCESS ||
	    topology.raw.type != CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD)
		return;
	char place[16];
	char pattern[64];
	TEXT_FORMAT(place, "%02x:%02x.%x", (uint8_t)topology.pcie.bus, (uint8_t)topology.pcie.device,
		    (uint8_t)topology.pcie.function);
	TEXT_FORMAT(pattern, PCI_DEVICES "*:%s", place);
	TEXT_FORMAT(device->pci, "0000:%s", place);

	glob_t found = { 0 };
	glob(pattern, 0, NULL, &found);
	for (size_t i = 0, matches = 0; i < found.gl_pathc; i++)
		if (is_from_amd(found.gl_pathv[i]))
			TEXT_COPY(device->pci, matches++ ? "" : found.gl_pathv[i] + strlen(PCI_DEVICES));
	globfree(&found);
}

static void ask_identity(const struct query *query)
{
	struct device *device = &query->target->device;
	ask_text(query, CL_DEVICE_NAME, device->name, sizeof device->name);
	ask_text(query, CL_DRIVER_VERSION, device->driver, sizeof device->driver);
	ask_text(query, CL_DEVICE_VERSION, device->opencl, sizeof device->opencl);

	const cl_device_type type = ask_ulong(query, CL_DEVICE_TYPE);
	const char *other = type & CL_DEVICE_TYPE_GPU ? "gpu" : "accelerator";
	TEXT_COPY(device->type, type & CL_DEVICE_TYPE_CPU ? "cpu" : other);

	static const uint8_t no_uuid[CL_UUID_SIZE_KHR];
	uint8_t uuid[CL_UUID_SIZE_KHR] = { 0 };
	if (has_extension(query, "cl_khr_device_uuid"))
		ask(query, CL_DEVICE_UUID_KHR, sizeof uuid, uuid);
	for (size_t i = 0; i < sizeof uuid && memcmp(uuid, no_uuid, sizeof uuid) != 0; i++)
		TEXT_APPEND(device->uuid, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", uuid[i]);

	cl_device_pci_bus_info_khr pci = { 0 };
	if (has_extension(query, "cl_khr_pci_bus_info") && ask(query, CL_DEVICE_PCI_BUS_INFO_KHR, sizeof pci, &pci))
		TEXT_FORMAT(device->pci, "%04x:%02x:%02x.%x", pci.pci_domain, pci.pci_bus, pci.pci_device,
			    pci.pci_function);
	else if (has_extension(query, "cl_amd_device_attribute_query"))
		ask_amd_address(query);
}

static const char *find_skip_reason(const struct query *query)
{
	char profile[32];
	ask_text(query, CL_DEVICE_PROFILE, profile, sizeof profile);
	if (!ask_uint(query, CL_DEVICE_AVAILABLE))
		return "the driver says that it is not available";
	if (!ask_uint(query, CL_DEVICE_COMPILER_AVAILABLE))
		return "it has no kernel compiler";
	if (!ask_uint(query, CL_DEVICE_ENDIAN_LITTLE) || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
		return "it or the host is not little-endian";
	if (strcmp(profile, "FULL_PROFILE") != 0 && !has_extension(query, "cles_khr_int64"))
		return "it has no 64-bit integers";
	return "";
}

static bool id_is_taken(const struct target_list *list, const char *id)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->targets[i].device.id, id) == 0)
			return true;
	return false;
}

static void choose_id(const struct target_list *list, struct device *device)
{
	char stem[NAME_SIZE - 16] = "";
	TEXT_COPY(stem, *device->uuid ? device->uuid : device->pci);
	if (!*stem) {
		TEXT_FORMAT(stem, "%s-", device->type);
		for (const char *letter = device->name; *letter; letter++)
			if (isalnum((unsigned char)*letter) || stem[strlen(stem) - 1] != '-')
				TEXT_APPEND(stem, "%c",
					    isalnum((unsigned char)*letter) ? tolower((unsigned char)*letter) : '-');
		if (stem[strlen(stem) - 1] == '-')
			stem[strlen(stem) - 1] = '\0';
	}
	TEXT_COPY(device->id, stem);
	for (uint32_t twin = 2; id_is_taken(list, device->id); twin++)
		TEXT_FORMAT(device->id, "%s.%u", stem, twin);
}

static void add_device(struct target_list *list, struct target target, struct activity *activity)
{
	const struct query query = { &target, activity };
	ask_identity(&query);
	ask_abilities(&query);
	const char *skip_reason = find_skip_reason(&query);
	if (!*target.device.unusable)
		TEXT_COPY(target.device.unusable, skip_reason);
	choose_id(list, &target.device);
	target.device.index = (uint32_t)list->count;

	list->targets = heap_resize(list->targets, list->count + 1, sizeof *list->targets);
	list->targets[list->count++] = target;
}

static void add_platform(struct target_list *list, cl_platform_id platform, struct activity *activity)
{
	struct target target = { .platform = platform };
	char name[256] = "";
	activity_enter_call(activity, "clGetPlatformInfo");
	const bool named = clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name - 1, name, NULL) == CL_SUCCESS;
	activity_leave_call(activity);
	TEXT_COPY(target.device.platform, named ? name : "a platform without a name");
	TEXT_APPEND(list->platforms, "%s%s", *list->platforms ? ", " : "", target.device.platform);

	cl_device_id handles[256];
	cl_uint count = 0;
	activity_enter_call(activity, "clGetDeviceIDs");
	const cl_int status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, COUNT_OF(handles), handles, &count);
	activity_leave_call(activity);
	if (status != CL_SUCCESS && status != CL_DEVICE_NOT_FOUND)
		TEXT_FORMAT(list->problem, "%s would not list its devices: %s (%d)", target.device.platform,
			    opencl_status_name(status), status);

	target.has_siblings = count > 1;
	for (size_t i = 0; status == CL_SUCCESS && i < smaller(count, COUNT_OF(handles)); i++) {
		target.handle = handles[i];
		add_device(list, target, activity);
	}
}

void target_list_find(struct target_list *list, struct activity *activity)
{
	*list = (struct target_list){ 0 };
	cl_platform_id platforms[64];
	cl_uint count = 0;
	activity_enter_call(activity, "clGetPlatformIDs");
	const cl_int status = clGetPlatformIDs(COUNT_OF(platforms), platforms, &count);
	activity_leave_call(activity);
	if (status != CL_SUCCESS && status != CL_PLATFORM_NOT_FOUND_KHR)
		TEXT_FORMAT(list->problem, "the OpenCL loader would not list its platforms: %s (%d)",
			    opencl_status_name(status), status);

	list->platform_count = status == CL_SUCCESS ? smaller(count, COUNT_OF(platforms)) : 0;
	for (uint32_t i = 0; i < list->platform_count; i++)
		add_platform(list, platforms[i], activity);
}

void target_list_free(struct target_list *list)
{
	free(list->targets);
	*list = (struct target_list){ 0 };
}
