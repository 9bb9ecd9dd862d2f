#include "sensors/hwmon.h"

#include <limits.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "sensors/files.h"

#define MIN_ENERGY_INTERVAL (100 * MSEC) /* the counter moves in steps */

enum {
	MAX_CHANNELS = 4
};

/* Sought anew each time, as a reset may change its number. i915 adds one for each tile, which we pass over. */
static bool find_folder(const char *card_folder, char folder[PATH_MAX])
{
	glob_t found = find_paths(card_folder, "hwmon/hwmon*");
	*folder = '\0';
	for (size_t i = 0; i < found.gl_pathc && !*folder; i++) {
		char name[NAME_SIZE];
		read_text(found.gl_pathv[i], "name", name, sizeof name);
		if (!strstr(name, "_gt"))
			snprintf(folder, PATH_MAX, "%s", found.gl_pathv[i]);
	}
	globfree(&found);
	return *folder;
}

/* No channel has the number 0, so that stands for none. A channel without a label has the empty one. */
static uint32_t find_channel(const char *folder, const char *type, const char *label)
{
	for (uint32_t channel = 1; channel <= MAX_CHANNELS; channel++) {
		char name[NAME_SIZE];
		char text[NAME_SIZE];
		TEXT_FORMAT(name, "%s%u_label", type, channel);
		read_text(folder, name, text, sizeof text);
		if (strcmp(text, label) == 0)
			return channel;
	}
	return 0;
}

static struct maybe read_item(const char *folder, const char *type, uint32_t channel, const char *item, uint64_t unit)
{
	char name[NAME_SIZE];
	TEXT_FORMAT(name, "%s%u_%s", type, channel, item);
	const struct maybe number = read_number(folder, name, "");
	return (struct maybe){ number.known, (number.value + unit / 2) / unit };
}

/* A limit is worth nothing beside another sensor's temperature, so both come from one channel. */
static void read_temperature(const char *folder, const char *const *labels, struct maybe *celsius, struct maybe *limit)
{
	for (; *labels; labels++) {
		const uint32_t channel = find_channel(folder, "temp", *labels);
		*celsius = read_item(folder, "temp", channel, "input", 1000);
		if (celsius->known) {
			*limit = read_item(folder, "temp", channel, "crit", 1000);
			return;
		}
	}
}

void hwmon_read(const char *card_folder, struct reading *reading)
{
	static const char *const core_labels[] = { "junction", "edge", "pkg", "", NULL };
	static const char *const memory_labels[] = { "mem", "vram", NULL };
	char folder[PATH_MAX];
	if (!find_folder(card_folder, folder))
		return;
	struct maybe *of = reading->of;
	read_temperature(folder, core_labels, &of[SENSOR_CORE_CELSIUS], &of[SENSOR_CORE_LIMIT_CELSIUS]);
	read_temperature(folder, memory_labels, &of[SENSOR_MEMORY_CELSIUS], &of[SENSOR_MEMORY_LIMIT_CELSIUS]);
	of[SENSOR_CORE_MHZ] = read_item(folder, "freq", find_channel(folder, "freq", "sclk"), "input", 1000000);
	of[SENSOR_MEMORY_MHZ] = read_item(folder, "freq", find_channel(folder, "freq", "mclk"), "input", 1000000);
	of[SENSOR_POWER_DEFAULT_MILLIWATTS] = read_item(folder, "power", 1, "cap_default", 1000);
}

static struct maybe meter_power(struct energy_meter *meter, struct maybe microjoules, uint64_t now)
{
	const uint64_t elapsed = now - meter->read_usec;
	const bool continues =
		microjoules.known && meter->microjoules.known && microjoules.value >= meter->microjoules.value;
	if (continues && elapsed < MIN_ENERGY_INTERVAL)
		return meter->milliwatts;
	meter->milliwatts = continues ? known((microjoules.value - meter->microjoules.value) * 1000 / elapsed)
				      : (struct maybe){ 0 };
	meter->microjoules = microjoules;
	meter->read_usec = now;
	return meter->milliwatts;
}

/* The first of the files that holds more than zero, which is how a limit is switched off. */
static struct maybe read_first(const char *folder, const char *const *names, uint64_t unit)
{
	for (; *names; names++) {
		const struct maybe number = read_number(folder, *names, "");
		if (number.value)
			return known(number.value / unit);
	}
	return (struct maybe){ 0 };
}

/* On xe, channel 1 is the card and channel 2 the package. */
void hwmon_read_power(const char *card_folder, struct energy_meter *meter, uint64_t now, struct reading *reading)
{
	static const char *const powers[] = { "power1_input", "power1_average", NULL };
	static const char *const energies[] = { "energy1_input", "energy2_input", NULL };
	static const char *const limits[] = { "power1_max", "power1_cap", "power2_max", NULL };
	char folder[PATH_MAX];
	if (!find_folder(card_folder, folder))
		return;
	const struct maybe power = read_first(folder, powers, 1000);
	reading->of[SENSOR_POWER_MILLIWATTS] =
		power.known ? power : meter_power(meter, read_first(folder, energies, 1), now);
	reading->of[SENSOR_POWER_LIMIT_MILLIWATTS] = read_first(folder, limits, 1000);
}
