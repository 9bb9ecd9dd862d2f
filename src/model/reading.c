#include "model/reading.h"

#include <string.h>

#include "base/json_util.h"
#include "base/text.h"

enum form {
	FORM_COUNT,
	FORM_THOUSANDTHS,
	FORM_FLAG,
	FORM_THROTTLE,
	FORM_WORD,
};

static const char *const accesses[] = { "whole", "passed_through", "sliced", "virtual", NULL };
static const char *const fabric_states[] = { "ready", "waiting", "failed", NULL };
static const char *const recovery_actions[] = { "none",  "reset", "reboot", "drain_peer_traffic", "drain_and_reset",
						"other", NULL };

static const struct {
	const char *key;
	enum form form;
	const char *const *words; /* the last also stands for any higher value */
} members[SENSOR_COUNT] = {
	[SENSOR_CORE_CELSIUS] = { "core_celsius", FORM_COUNT },
	[SENSOR_CORE_LIMIT_CELSIUS] = { "core_limit_celsius", FORM_COUNT },
	[SENSOR_MEMORY_CELSIUS] = { "memory_celsius", FORM_COUNT },
	[SENSOR_MEMORY_LIMIT_CELSIUS] = { "memory_limit_celsius", FORM_COUNT },
	[SENSOR_POWER_MILLIWATTS] = { "power_watts", FORM_THOUSANDTHS },
	[SENSOR_POWER_LIMIT_MILLIWATTS] = { "power_limit_watts", FORM_THOUSANDTHS },
	[SENSOR_CORE_MHZ] = { "core_mhz", FORM_COUNT },
	[SENSOR_MEMORY_MHZ] = { "memory_mhz", FORM_COUNT },
	[SENSOR_THROTTLE] = { "throttle", FORM_THROTTLE },
	[SENSOR_MEMORY_USED_BYTES] = { "memory_used_bytes", FORM_COUNT },
	[SENSOR_ECC_CORRECTED] = { "ecc_corrected", FORM_COUNT },
	[SENSOR_ECC_UNCORRECTED] = { "ecc_uncorrected", FORM_COUNT },
	[SENSOR_LIFETIME_ECC_CORRECTED] = { "lifetime_ecc_corrected", FORM_COUNT },
	[SENSOR_LIFETIME_ECC_UNCORRECTED] = { "lifetime_ecc_uncorrected", FORM_COUNT },
	[SENSOR_ROWS_REMAPPED_CORRECTED] = { "rows_remapped_corrected", FORM_COUNT },
	[SENSOR_ROWS_REMAPPED_UNCORRECTED] = { "rows_remapped_uncorrected", FORM_COUNT },
	[SENSOR_REMAP_PENDING] = { "remap_pending", FORM_FLAG },
	[SENSOR_REMAP_FAILED] = { "remap_failed", FORM_FLAG },
	[SENSOR_PCIE_REPLAYS] = { "pcie_replays", FORM_COUNT },
	[SENSOR_LOST] = { "lost", FORM_FLAG },
	[SENSOR_ACCESS] = { "access", FORM_WORD, accesses },
	[SENSOR_PROCESSES] = { "processes", FORM_COUNT },
	[SENSOR_BUSY_PERCENT] = { "busy_percent", FORM_COUNT },
	[SENSOR_POWER_DEFAULT_MILLIWATTS] = { "power_default_watts", FORM_THOUSANDTHS },
	[SENSOR_CORE_MAX_MHZ] = { "core_max_mhz", FORM_COUNT },
	[SENSOR_MEMORY_MAX_MHZ] = { "memory_max_mhz", FORM_COUNT },
	[SENSOR_MEMORY_BUS_BITS] = { "memory_bus_bits", FORM_COUNT },
	[SENSOR_ECC_ENABLED] = { "ecc_enabled", FORM_FLAG },
	[SENSOR_ECC_ENABLED_BY_DEFAULT] = { "ecc_enabled_by_default", FORM_FLAG },
	[SENSOR_ECC_DEFERRED] = { "ecc_deferred", FORM_COUNT },
	[SENSOR_PAGES_RETIRED] = { "pages_retired", FORM_COUNT },
	[SENSOR_PAGES_RETIRED_LIMIT] = { "pages_retired_limit", FORM_COUNT },
	[SENSOR_PAGES_UNCERTAIN] = { "pages_uncertain", FORM_COUNT },
	[SENSOR_REPAIR_PENDING] = { "repair_pending", FORM_FLAG },
	[SENSOR_SRAM_THRESHOLD_EXCEEDED] = { "sram_threshold_exceeded", FORM_FLAG },
	[SENSOR_INFOROM_CORRUPT] = { "inforom_corrupt", FORM_FLAG },
	[SENSOR_RECOVERY_ACTION] = { "recovery_action", FORM_WORD, recovery_actions },
	[SENSOR_PCIE_GENERATION] = { "pcie_generation", FORM_COUNT },
	[SENSOR_PCIE_WIDTH] = { "pcie_width", FORM_COUNT },
	[SENSOR_PCIE_MAX_GENERATION] = { "pcie_max_generation", FORM_COUNT },
	[SENSOR_PCIE_MAX_WIDTH] = { "pcie_max_width", FORM_COUNT },
	[SENSOR_PCIE_CORRECTED] = { "pcie_corrected", FORM_COUNT },
	[SENSOR_PCIE_NONFATAL] = { "pcie_nonfatal", FORM_COUNT },
	[SENSOR_PCIE_FATAL] = { "pcie_fatal", FORM_COUNT },
	[SENSOR_PCIE_CORRECTED_BY_CARD] = { "pcie_corrected_by_card", FORM_COUNT },
	[SENSOR_PCIE_FATAL_BY_CARD] = { "pcie_fatal_by_card", FORM_COUNT },
	[SENSOR_NVLINKS] = { "nvlinks", FORM_COUNT },
	[SENSOR_NVLINKS_DOWN] = { "nvlinks_down", FORM_COUNT },
	[SENSOR_NVLINK_ERRORS] = { "nvlink_errors", FORM_COUNT },
	[SENSOR_FABRIC] = { "fabric", FORM_WORD, fabric_states },
	[SENSOR_HOST_ECC_CORRECTED] = { "host_ecc_corrected", FORM_COUNT },
	[SENSOR_HOST_ECC_UNCORRECTED] = { "host_ecc_uncorrected", FORM_COUNT },
	[SENSOR_WORKER_RESIDENT_BYTES] = { "worker_resident_bytes", FORM_COUNT },
	[SENSOR_WORKER_DEVICE_BYTES] = { "worker_device_bytes", FORM_COUNT },
	[SENSOR_WORKER_DESCRIPTORS] = { "worker_descriptors", FORM_COUNT },
	[SENSOR_WORKER_RUNNING_USEC] = { "worker_running_usec", FORM_COUNT },
	[SENSOR_WORKER_QUEUED_USEC] = { "worker_queued_usec", FORM_COUNT },
};

static const struct {
	enum throttle bit;
	const char *name;
} reasons[] = {
	{ THROTTLE_POWER, "power" },       { THROTTLE_THERMAL, "thermal" },
	{ THROTTLE_CURRENT, "current" },   { THROTTLE_POWER_BRAKE, "power_brake" },
	{ THROTTLE_HARDWARE, "hardware" }, { THROTTLE_CLOCK_SETTING, "clock_setting" },
};

static json_t *throttle_to_json(uint64_t bits)
{
	json_t *names = json_array();
	for (size_t i = 0; i < COUNT_OF(reasons); i++)
		if (bits & reasons[i].bit)
			json_array_append_new(names, json_string(reasons[i].name));
	return names;
}

static uint64_t throttle_from_json(const json_t *names)
{
	uint64_t bits = 0;
	for (size_t n = 0; n < json_array_size(names); n++)
		for (size_t i = 0; i < COUNT_OF(reasons); i++)
			if (strcmp(element_text(names, n), reasons[i].name) == 0)
				bits |= reasons[i].bit;
	return bits;
}

const char *reading_word(const struct reading *reading, enum sensor sensor)
{
	const char *const *word = members[sensor].words;
	for (uint64_t left = reading->of[sensor].value; left > 0 && word[1]; left--)
		word++;
	return *word;
}

static json_t *value_to_json(const struct reading *reading, enum sensor sensor)
{
	const uint64_t value = reading->of[sensor].value;
	switch (members[sensor].form) {
	case FORM_WORD:
		return json_string(reading_word(reading, sensor));
	case FORM_THOUSANDTHS:
		return json_real((double)value / 1000);
	case FORM_FLAG:
		return json_boolean(value);
	case FORM_THROTTLE:
		return throttle_to_json(value);
	default:
		return json_integer((json_int_t)smaller(value, INT64_MAX));
	}
}

static struct maybe value_from_json(enum sensor sensor, const json_t *value)
{
	const enum form form = members[sensor].form;
	for (size_t i = 0; form == FORM_WORD && members[sensor].words[i]; i++)
		if (strcmp(text_of(value), members[sensor].words[i]) == 0)
			return known(i);
	const double number = json_number_value(value);
	if (form == FORM_COUNT && json_is_integer(value) && number >= 0)
		return known((uint64_t)json_integer_value(value));
	if (form == FORM_THOUSANDTHS && json_is_number(value) && number >= 0 && number < 1e12)
		return known((uint64_t)(number * 2000 + 1) / 2);
	if (form == FORM_FLAG && json_is_boolean(value))
		return known(json_is_true(value));
	if (form == FORM_THROTTLE && json_is_array(value))
		return known(throttle_from_json(value));
	return (struct maybe){ 0 };
}

json_t *reading_to_json(const struct reading *reading)
{
	json_t *object = json_object();
	for (size_t i = 0; i < SENSOR_COUNT; i++)
		if (reading->of[i].known)
			json_object_set_new(object, members[i].key, value_to_json(reading, i));
	return object;
}

struct reading reading_from_json(const json_t *object)
{
	struct reading reading;
	for (size_t i = 0; i < SENSOR_COUNT; i++)
		reading.of[i] = value_from_json(i, json_object_get(object, members[i].key));
	return reading;
}

void reading_write(const struct reading *reading, json_t *object, const char *key)
{
	json_auto_t *sensors = reading_to_json(reading);
	if (json_object_size(sensors) > 0)
		json_object_set(object, key, sensors);
}

bool reading_tells_of_card(const struct reading *reading)
{
	for (size_t i = 0; i <= SENSOR_LOST; i++)
		if (reading->of[i].known)
			return true;
	return false;
}

struct reading reading_for_sample(const struct reading *reading)
{
	struct reading brief = *reading;
	for (size_t i = SENSOR_LOST + 1; i < SENSOR_WORKER_RESIDENT_BYTES; i++)
		brief.of[i] = (struct maybe){ 0 };
	return brief;
}

void reading_merge(struct reading *reading, const struct reading *more)
{
	for (size_t i = 0; i < SENSOR_COUNT; i++)
		if (more->of[i].known)
			reading->of[i] = more->of[i];
}

struct throttle_words reading_throttle_words(const struct reading *reading)
{
	const struct maybe bits = reading->of[SENSOR_THROTTLE];
	struct throttle_words words = { "" };
	for (size_t i = 0; i < COUNT_OF(reasons); i++)
		if (bits.known && (bits.value & reasons[i].bit))
			TEXT_APPEND(words.text, "%s%s", *words.text ? ", " : "", reasons[i].name);
	return words;
}

#define IDENTITY_TEXT(member) #member, offsetof(struct identity, member)

static const struct identity_text {
	const char *key;
	size_t offset;
} identity_texts[] = {
	{ IDENTITY_TEXT(serial) },   { IDENTITY_TEXT(vbios) }, { IDENTITY_TEXT(part_number) },
	{ IDENTITY_TEXT(firmware) }, { IDENTITY_TEXT(slot) },  { IDENTITY_TEXT(chassis_serial) },
};

void identity_write(const struct identity *identity, json_t *object)
{
	for (size_t i = 0; i < COUNT_OF(identity_texts); i++)
		member_set_text(object, identity_texts[i].key, (const char *)identity + identity_texts[i].offset);
}

void identity_update(struct identity *identity, const json_t *object)
{
	for (size_t i = 0; i < COUNT_OF(identity_texts); i++)
		if (*member_text(object, identity_texts[i].key))
			text_copy((char *)identity + identity_texts[i].offset, NAME_SIZE,
				  member_text(object, identity_texts[i].key));
}

struct identity identity_read(const json_t *object)
{
	struct identity identity = { 0 };
	identity_update(&identity, object);
	return identity;
}
