#include "sensors/nvml_query.h"

#include <dlfcn.h>

static const struct maybe unknown;

int nvml_call(const struct nvml *nvml, const char *function, void *answer)
{
	int (*get)(void *card, void *answer) = dlsym(nvml->library, function);
	return get ? get(nvml->card, answer) : NVML_UNSUPPORTED;
}

struct maybe nvml_ask(const struct nvml *nvml, const char *function)
{
	uint32_t value = 0;
	return nvml_call(nvml, function, &value) == NVML_OK ? known(value) : unknown;
}

struct maybe nvml_ask_mode(const struct nvml *nvml, const char *function)
{
	int (*get)(void *card, uint32_t *current, uint32_t *pending) = dlsym(nvml->library, function);
	uint32_t current = 0;
	return get && get(nvml->card, &current, &(uint32_t){ 0 }) == NVML_OK ? known(current) : unknown;
}

struct maybe nvml_ask_about(const struct nvml *nvml, const char *function, uint32_t which)
{
	int (*get)(void *card, uint32_t which, uint32_t *value) = dlsym(nvml->library, function);
	uint32_t value = 0;
	return get && get(nvml->card, which, &value) == NVML_OK ? known(value) : unknown;
}

struct maybe nvml_ask_field(const struct nvml *nvml, uint32_t id, uint32_t scope)
{
	int (*get)(void *card, int count, struct nvml_field *fields) = dlsym(nvml->library, "nvmlDeviceGetFieldValues");
	struct nvml_field field = { .id = id, .scope = scope };
	if (!get || get(nvml->card, 1, &field) != NVML_OK || field.result != NVML_OK)
		return unknown;
	switch (field.type) {
	case NVML_UINT32:
		return known(field.value.uint32);
	case NVML_ULONG:
		return known(field.value.ulong);
	case NVML_INT32:
		return field.value.int32 < 0 ? unknown : known((uint64_t)field.value.int32);
	case NVML_UINT64:
	case NVML_INT64:
		return field.value.int64 < 0 ? unknown : known((uint64_t)field.value.int64);
	default:
		return unknown;
	}
}
