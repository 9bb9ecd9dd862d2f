/* The daemon, its newest run and each device's last result as metrics. Each carries its own help. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Of the answer to /v1/status, and all the records of its run and of its earlier devices. */
void report_metrics(const json_t *status, const json_t *records, FILE *out);
