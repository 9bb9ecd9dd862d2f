/* What the sensors say of a card and of its worker at one moment. What is unknown is absent, never zero. */
#pragma once

#include <jansson.h>

#include "base/bounds.h"
#include "base/macros.h"
#include "base/maybe.h"

enum sensor {
	SENSOR_CORE_CELSIUS,
	SENSOR_CORE_LIMIT_CELSIUS,
	SENSOR_MEMORY_CELSIUS,
	SENSOR_MEMORY_LIMIT_CELSIUS,
	SENSOR_POWER_MILLIWATTS,
	SENSOR_POWER_LIMIT_MILLIWATTS,
	SENSOR_CORE_MHZ,
	SENSOR_MEMORY_MHZ,
	SENSOR_THROTTLE, /* bits of enum throttle */
	SENSOR_MEMORY_USED_BYTES,
	SENSOR_ECC_CORRECTED, /* since the driver was loaded */
	SENSOR_ECC_UNCORRECTED,
	SENSOR_LIFETIME_ECC_CORRECTED,
	SENSOR_LIFETIME_ECC_UNCORRECTED,
	SENSOR_ROWS_REMAPPED_CORRECTED, /* by the kind of error that caused it */
	SENSOR_ROWS_REMAPPED_UNCORRECTED,
	SENSOR_REMAP_PENDING, /* 0 or 1 */
	SENSOR_REMAP_FAILED,  /* 0 or 1 */
	SENSOR_PCIE_REPLAYS,
	SENSOR_LOST,                  /* 1 if the driver says that it cannot reach the card, else absent */
	SENSOR_WORKER_RESIDENT_BYTES, /* from here on they tell of the worker */
	SENSOR_WORKER_DEVICE_BYTES,
	SENSOR_WORKER_DESCRIPTORS,
	SENSOR_WORKER_RUNNING_USEC, /* summed over its threads: on a processor, and waiting for one */
	SENSOR_WORKER_QUEUED_USEC,
	SENSOR_COUNT,
};

enum throttle {
	THROTTLE_POWER = 1 << 0,
	THROTTLE_THERMAL = 1 << 1,
	THROTTLE_CURRENT = 1 << 2,
	THROTTLE_POWER_BRAKE = 1 << 3,
	THROTTLE_HARDWARE = 1 << 4,
	THROTTLE_CLOCK_SETTING = 1 << 5,
};

struct reading {
	struct maybe of[SENSOR_COUNT];
};

/* Text that the card does not give is empty. */
struct identity {
	char serial[NAME_SIZE];
	char vbios[NAME_SIZE];
};

struct throttle_words {
	char text[96];
};

json_t *reading_to_json(const struct reading *reading);
struct reading reading_from_json(const json_t *object);
/* As a member of the object, unless nothing is known. */
void reading_write(const struct reading *reading, json_t *object, const char *key);
bool reading_tells_of_card(const struct reading *reading);

/* Such as "power, thermal"; empty if there is no reason, or none is known. */
struct throttle_words reading_throttle_words(const struct reading *reading);

/* As members of an object that holds more. */
void identity_write(const struct identity *identity, json_t *object);
struct identity identity_read(const json_t *object);
