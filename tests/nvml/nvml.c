/* A stand-in for NVML. It knows the one card named in NVML_UUID, which has NVML_FREE_BYTES free. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

enum {
	SUCCESS = 0,
	NOT_FOUND = 6,
};

EXPORTED int nvmlInit_v2(void);
EXPORTED int nvmlDeviceGetHandleByUUID(const char *uuid, void **device);
EXPORTED int nvmlDeviceGetMemoryInfo(void *device, uint64_t total_free_used[3]);

int nvmlInit_v2(void)
{
	return SUCCESS;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, void **device)
{
	const char *known = getenv("NVML_UUID");
	*device = getenv("NVML_FREE_BYTES");
	return known && *device && strcmp(uuid, known) == 0 ? SUCCESS : NOT_FOUND;
}

int nvmlDeviceGetMemoryInfo(void *device, uint64_t total_free_used[3])
{
	total_free_used[1] = strtoull(device, NULL, 0);
	return SUCCESS;
}
