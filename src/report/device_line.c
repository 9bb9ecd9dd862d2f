#include "report/device_line.h"

#include <math.h>

#include "base/json_util.h"
#include "base/text.h"
#include "model/verdict.h"
#include "report/saved_run.h"

const struct device_cells device_headings = { { "DEVICE", "PCI", "SERIAL", "VERDICT", "BANDWIDTH", "POWER", "PEAK",
						"ACTION" } };

static double known_or(double value, double otherwise)
{
	return isnan(value) ? otherwise : value;
}

static double measured_or(const json_t *device, enum measure measure, double otherwise)
{
	return known_or(saved_number(json_object_get(device, "measured"), figures[measure].key), otherwise);
}

struct device_cells device_cells(const json_t *run, const json_t *device)
{
	struct device_cells cells = { 0 };
	TEXT_COPY(cells.text[COLUMN_DEVICE], saved_device_title(device).text);
	TEXT_COPY(cells.text[COLUMN_PCI], member_text(device, "pci"));
	TEXT_COPY(cells.text[COLUMN_SERIAL], member_text(device, "serial"));
	TEXT_COPY(cells.text[COLUMN_VERDICT], member_text(device, "verdict"));
	if (saved_needs_action(device))
		TEXT_COPY(cells.text[COLUMN_ACTION], member_text(device, "action"));

	const double rate = measured_or(device, MEASURE_SWEEP, saved_device_rate(device)) / 1e9;
	const double watts = measured_or(
		device, MEASURE_HEAT_WATTS,
		known_or(saved_number(device, "mean_watts"), saved_device_peak(run, device, "power_watts")));
	const double celsius =
		fmax(saved_device_peak(run, device, "core_celsius"), saved_device_peak(run, device, "memory_celsius"));
	if (rate > 0)
		TEXT_FORMAT(cells.text[COLUMN_BANDWIDTH], "%.*f GB/s", (rate < 99.9) + (rate < 0.1), rate);
	if (!isnan(watts))
		TEXT_FORMAT(cells.text[COLUMN_POWER], "%.0f W", watts);
	if (!isnan(celsius))
		TEXT_FORMAT(cells.text[COLUMN_PEAK], "%.0f C", celsius);
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		if (!*cells.text[i])
			TEXT_COPY(cells.text[i], "-");
	return cells;
}

struct device_line device_line(const struct device_cells *cells)
{
	/* As printf takes them: a negative width pads on the right. */
	static const int widths[COLUMN_COUNT] = { -6, -12, -13, -10, 9, 5, 5, 0 };
	struct device_line line = { "" };
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		TEXT_APPEND(line.text, "%s%*s", i ? " " : "", widths[i], cells->text[i]);
	return line;
}

static int urgency_of(const json_t *device)
{
	return 2 * (int)verdict_read(device) + saved_needs_action(device);
}

json_t *devices_worst_first(const json_t *run)
{
	json_t *ordered = json_array();
	FOR_EACH(device, json_object_get(run, "devices")) {
		size_t place = json_array_size(ordered);
		while (place > 0 && urgency_of(json_array_get(ordered, place - 1)) < urgency_of(device))
			place--;
		json_array_insert(ordered, place, device);
	}
	return ordered;
}
