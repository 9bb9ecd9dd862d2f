#include "faults/entry.h"

#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

const cl_icd_dispatch *driver;

cl_int answer(const void *data, size_t length, size_t room, void *value, size_t *size)
{
	if (value && room < length)
		return CL_INVALID_VALUE;
	if (value)
		memcpy(value, data, length);
	if (size)
		*size = length;
	return CL_SUCCESS;
}

void *allocate_zeroed(size_t size)
{
	void *memory = calloc(1, size ? size : 1);
	if (!memory)
		abort();
	return memory;
}

EXPORTED cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
			       size_t *param_value_size_ret)
{
	const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
	return param_name == CL_LAYER_API_VERSION
		       ? answer(&version, sizeof version, param_value_size, param_value, param_value_size_ret)
		       : CL_INVALID_VALUE;
}

EXPORTED cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch, cl_uint *num_entries_ret,
			    const cl_icd_dispatch **layer_dispatch_ret)
{
	static cl_icd_dispatch table;
	const size_t our_entries = sizeof table / sizeof(void *);
	*num_entries_ret = num_entries < our_entries ? num_entries : (cl_uint)our_entries;
	*layer_dispatch_ret = &table;
	memcpy(&table, target_dispatch, *num_entries_ret * sizeof(void *));
	driver = target_dispatch;
	install_layer(&table);
	return CL_SUCCESS;
}
