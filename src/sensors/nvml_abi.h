/* As much of NVML's binary interface as we use, so that building needs nothing of NVIDIA's. */
#pragma once

#include <stdint.h>

enum {
	NVML_OK = 0,
	NVML_UNSUPPORTED = 3,
	NVML_INFOROM_CORRUPT = 14,
	NVML_CARD_LOST = 15,
	NVML_RESET_REQUIRED = 16,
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

	NVML_RETIRED_CORRECTED_FIELD = 29,
	NVML_RETIRED_UNCORRECTED_FIELD = 30,
	NVML_RETIREMENT_PENDING_FIELD = 31,
	NVML_MEMORY_TEMPERATURE_FIELD = 82,
	NVML_NVLINK_REPLAYS_FIELD = 161, /* these three take the link as their scope */
	NVML_NVLINK_RECOVERIES_FIELD = 162,
	NVML_NVLINK_CRC_ERRORS_FIELD = 163,
	NVML_PCIE_CORRECTED_FIELD = 173,
	NVML_PCIE_FATAL_FIELD = 180,
	NVML_INSTANT_POWER_FIELD = 186,
	NVML_RESET_REQUIRED_FIELD = 226,
	NVML_DRAIN_REQUIRED_FIELD = 227,
	NVML_RECOVERY_ACTION_FIELD = 230,
};

/* Answers. */
enum {
	NVML_PASSED_THROUGH = 1,
	NVML_VGPU = 2,

	NVML_RECOVER_BY_RESET = 1,
	NVML_RECOVER_BY_DRAIN_AND_RESET = 4,

	NVML_NO_FABRIC = 0,
	NVML_FABRIC_COMPLETED = 3,
	NVML_FABRIC_UNHEALTHY = 2,

	NVML_MAX_NVLINKS = 36,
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

struct nvml_sram_status {
	uint32_t version;
	uint64_t counts[11];
	uint32_t threshold_exceeded;
};

struct nvml_repair_status {
	uint32_t version;
	uint32_t channel_pending;
	uint32_t tpc_pending;
};

struct nvml_fabric {
	uint8_t cluster[16];
	int32_t result;
	uint32_t clique;
	uint8_t state;
};

struct nvml_fabric_v3 {
	uint32_t version;
	struct nvml_fabric fabric;
	uint32_t health_mask;
	uint8_t health;
};

/* For the _v2 and _v3 functions. */
struct nvml_process {
	uint32_t pid;
	uint64_t bytes; /* all ones if unknown */
	uint32_t gpu_instance;
	uint32_t compute_instance;
};

#define NVML_VERSION_OF(type, number) ((uint32_t)sizeof(type) | (uint32_t)(number) << 24)
