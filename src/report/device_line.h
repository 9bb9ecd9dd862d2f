/* A device in one line, alike in a run's summary, its HTML report and the status of many hosts. */
#pragma once

#include <jansson.h>

#include "base/bounds.h"

enum device_column {
	COLUMN_DEVICE, /* such as "GPU 5": the index selects it in --devices */
	COLUMN_PCI,
	COLUMN_SERIAL,
	COLUMN_VERDICT,
	COLUMN_BANDWIDTH, /* the sweep's; without one, the mean throughput */
	COLUMN_POWER,     /* under heat; without that, the peak */
	COLUMN_PEAK,      /* the hotter of core and memory */
	COLUMN_ACTION,
	COLUMN_COUNT,
};

/* What is unknown is "-". */
struct device_cells {
	char text[COLUMN_COUNT][NAME_SIZE];
};

struct device_line {
	char text[COLUMN_COUNT * (NAME_SIZE + 1)];
};

extern const struct device_cells device_headings;

/* These take the JSON of a run and of one of its devices. */
struct device_cells device_cells(const json_t *run, const json_t *device);
/* In columns of fixed width, 80 in all, which only an unusually long cell exceeds. */
struct device_line device_line(const struct device_cells *cells);
/* A new array of the run's devices: the worst verdict first, then those that need an action, then by index. */
json_t *devices_worst_first(const json_t *run);
