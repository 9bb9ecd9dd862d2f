/* The metrics of what the sensors read, and of what the devices achieved. */
#pragma once

#include <jansson.h>

#include "report/metric_writer.h"

void metrics_write_readings(struct metric_writer *writer, const json_t *devices);
