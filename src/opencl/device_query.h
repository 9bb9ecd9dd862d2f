/* Checked calls of clGetDeviceInfo. The first that fails makes the device unusable, and its answer stays zero. */
#pragma once

#include "opencl/target.h"

struct query {
	struct target *target;
	struct activity *activity;
};

/* Returns the size of the answer. */
size_t ask(const struct query *query, cl_device_info name, size_t size, void *value);
uint32_t ask_uint(const struct query *query, cl_device_info name);
uint64_t ask_ulong(const struct query *query, cl_device_info name);
/* The caller frees the answer, which has a zero byte after it. */
void *ask_any_size(const struct query *query, cl_device_info name, size_t *size);
void ask_text(const struct query *query, cl_device_info name, char *to, size_t room);
bool has_extension(const struct query *query, const char *extension);
/* Looks a name up in a list that OpenCL 3.0 added. `version` may be NULL. */
bool lists_name(const struct query *query, cl_device_info list, const char *name, cl_version *version);
