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
	SENSOR_LOST, /* 1 if the driver says that it cannot reach the card, else absent */

	/* From here to the worker's, they seldom change or are only for judging, and samples leave them out. */
	SENSOR_ACCESS,    /* enum card_access */
	SENSOR_PROCESSES, /* that compute on the card, ours among them */
	SENSOR_BUSY_PERCENT,
	SENSOR_POWER_DEFAULT_MILLIWATTS, /* the limit that the card starts with */
	SENSOR_CORE_MAX_MHZ,
	SENSOR_MEMORY_MAX_MHZ,
	SENSOR_MEMORY_BUS_BITS,
	SENSOR_ECC_ENABLED,
	SENSOR_ECC_ENABLED_BY_DEFAULT,
	SENSOR_ECC_DEFERRED, /* AMD: uncorrected, and marked as poison before anything read it */
	SENSOR_PAGES_RETIRED,
	SENSOR_PAGES_RETIRED_LIMIT,
	SENSOR_PAGES_UNCERTAIN, /* bad pages of which the kernel cannot tell whether they are retired */
	SENSOR_REPAIR_PENDING,
	SENSOR_SRAM_THRESHOLD_EXCEEDED,
	SENSOR_INFOROM_CORRUPT,
	SENSOR_RECOVERY_ACTION, /* numbered as in NVML; 0 for none */
	SENSOR_PCIE_GENERATION, /* these four are of the link on the way to the card that falls furthest short */
	SENSOR_PCIE_WIDTH,
	SENSOR_PCIE_MAX_GENERATION, /* the most that both of its ends can do */
	SENSOR_PCIE_MAX_WIDTH,
	SENSOR_PCIE_CORRECTED, /* AER's counts, of the card and the ports above it */
	SENSOR_PCIE_NONFATAL,
	SENSOR_PCIE_FATAL,
	SENSOR_PCIE_CORRECTED_BY_CARD, /* its own counts, which a virtual machine has too */
	SENSOR_PCIE_FATAL_BY_CARD,
	SENSOR_NVLINKS,
	SENSOR_NVLINKS_DOWN,
	SENSOR_NVLINK_ERRORS,
	SENSOR_FABRIC,             /* enum fabric */
	SENSOR_HOST_ECC_CORRECTED, /* in the host's own memory */
	SENSOR_HOST_ECC_UNCORRECTED,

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
	THROTTLE_BY_HARDWARE = THROTTLE_POWER_BRAKE | THROTTLE_HARDWARE,
};

enum card_access {
	ACCESS_WHOLE,
	ACCESS_PASSED_THROUGH, /* whole, in a virtual machine */
	ACCESS_SLICED,
	ACCESS_VIRTUAL,
};

/* Whether the card has joined its NVSwitches. Absent if it has none. */
enum fabric {
	FABRIC_READY,
	FABRIC_WAITING,
	FABRIC_FAILED,
};

struct reading {
	struct maybe of[SENSOR_COUNT];
};

/* Text that the card does not give is empty. */
struct identity {
	char serial[NAME_SIZE];
	char vbios[NAME_SIZE];
	char part_number[NAME_SIZE];
	char firmware[NAME_SIZE]; /* beside the VBIOS */
	char slot[NAME_SIZE];
	char chassis_serial[NAME_SIZE];
};

struct throttle_words {
	char text[96];
};

json_t *reading_to_json(const struct reading *reading);
struct reading reading_from_json(const json_t *object);
/* As a member of the object, unless nothing is known. */
void reading_write(const struct reading *reading, json_t *object, const char *key);
bool reading_tells_of_card(const struct reading *reading);
/* Without the members that samples leave out. */
struct reading reading_for_sample(const struct reading *reading);
/* Takes over each member that `more` knows. */
void reading_merge(struct reading *reading, const struct reading *more);
/* The word for a member that JSON gives as one, such as SENSOR_RECOVERY_ACTION. */
const char *reading_word(const struct reading *reading, enum sensor sensor);

/* Such as "power, thermal"; empty if there is no reason, or none is known. */
struct throttle_words reading_throttle_words(const struct reading *reading);

/* As members of an object that holds more. */
void identity_write(const struct identity *identity, json_t *object);
struct identity identity_read(const json_t *object);
/* Takes over each text that the object has. */
void identity_update(struct identity *identity, const json_t *object);
