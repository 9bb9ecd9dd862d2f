#include "opencl/device_query.h"

#include <stdlib.h>

#include "base/heap.h"
#include "base/text.h"

size_t ask(const struct query *query, cl_device_info name, size_t size, void *value)
{
	size_t needed = 0;
	activity_enter_call(query->activity, "clGetDeviceInfo");
	const cl_int status = clGetDeviceInfo(query->target->handle, name, size, value, &needed);
	activity_leave_call(query->activity);
	if (status != CL_SUCCESS && !*query->target->device.unusable)
		TEXT_FORMAT(query->target->device.unusable, "the driver answered query 0x%04x with %s (%d)", name,
			    opencl_status_name(status), status);
	return status == CL_SUCCESS ? needed : 0;
}

uint32_t ask_uint(const struct query *query, cl_device_info name)
{
	cl_uint value = 0;
	ask(query, name, sizeof value, &value);
	return value;
}

uint64_t ask_ulong(const struct query *query, cl_device_info name)
{
	cl_ulong value = 0;
	ask(query, name, sizeof value, &value);
	return value;
}

void *ask_any_size(const struct query *query, cl_device_info name, size_t *size)
{
	*size = ask(query, name, 0, NULL);
	void *value = heap_zeroed(*size + 1, 1);
	if (*size)
		ask(query, name, *size, value);
	return value;
}

void ask_text(const struct query *query, cl_device_info name, char *to, size_t room)
{
	size_t size = 0;
	char *text = ask_any_size(query, name, &size);
	text_copy(to, room, text_trim(text));
	free(text);
}

bool has_extension(const struct query *query, const char *extension)
{
	size_t size = 0;
	char *extensions = ask_any_size(query, CL_DEVICE_EXTENSIONS, &size);
	char *rest = extensions;
	bool found = false;
	while (rest && !found)
		found = strcmp(strsep(&rest, " "), extension) == 0;
	free(extensions);
	return found;
}

bool lists_name(const struct query *query, cl_device_info list, const char *name, cl_version *version)
{
	size_t size = 0;
	cl_name_version *entries = target_is_at_least(query->target, 3, 0) ? ask_any_size(query, list, &size) : NULL;
	bool found = false;
	for (size_t i = 0; i < size / sizeof *entries && !found; i++) {
		found = strncmp(entries[i].name, name, sizeof entries[i].name) == 0;
		if (found && version)
			*version = entries[i].version;
	}
	free(entries);
	return found;
}
