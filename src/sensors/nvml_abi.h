/* As much of NVML's binary interface as we use, so that building needs nothing of NVIDIA's. */
#pragma once

#include <stdint.h>

enum {
	NVML_OK = 0,
	NVML_UNSUPPORTED = 3,
	NVML_CARD_LOST = 15,
};

/* Arguments that choose what a function tells. */
enum {
	NVML_CORE_SENSOR = 0,

	NVML_SLOWDOWN_THRESHOLD = 1,
	NVML_MEMORY_THRESHOLD = 2,
	NVML_CORE_THRESHOLD = 3,

	NVML_PROCESSOR_CLOCK = 1,
	NVML_MEMORY_CLOCK = 2,

	NVML_CORRECTED = 0,
	NVML_UNCORRECTED = 1,

	NVML_SINCE_LOAD = 0,
	NVML_LIFETIME = 1,

	NVML_MEMORY_TEMPERATURE_FIELD = 82,
	NVML_INSTANT_POWER_FIELD = 186,
};

/* What holds the clocks down. */
enum {
	NVML_APPLICATION_CLOCKS = 0x2,
	NVML_POWER_CAP = 0x4,
	NVML_HARDWARE_SLOWDOWN = 0x8,
	NVML_SYNC_BOOST = 0x10,
	NVML_SOFTWARE_THERMAL = 0x20,
	NVML_HARDWARE_THERMAL = 0x40,
	NVML_POWER_BRAKE = 0x80,
	NVML_DISPLAY_CLOCKS = 0x100,
};

enum nvml_type {
	NVML_UINT32 = 1,
	NVML_ULONG = 2,
	NVML_UINT64 = 3,
	NVML_INT64 = 4,
	NVML_INT32 = 5,
};

struct nvml_field {
	uint32_t id;
	uint32_t scope;
	int64_t timestamp;
	int64_t latency;
	uint32_t type;
	int32_t result;
	union {
		uint32_t uint32;
		int32_t int32;
		unsigned long ulong;
		int64_t int64;
	} value;
};

struct nvml_memory {
	uint64_t total;
	uint64_t free;
	uint64_t used;
};

struct nvml_memory_v2 {
	uint32_t version;
	uint64_t total;
	uint64_t reserved;
	uint64_t free;
	uint64_t used;
};

struct nvml_margin {
	uint32_t version;
	int32_t celsius;
};

/* For the _v2 and _v3 functions. */
struct nvml_process {
	uint32_t pid;
	uint64_t bytes; /* all ones if unknown */
	uint32_t gpu_instance;
	uint32_t compute_instance;
};

#define NVML_VERSION_OF(type, number) ((uint32_t)sizeof(type) | (uint32_t)(number) << 24)
