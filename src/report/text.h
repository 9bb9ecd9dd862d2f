/* Renderings for people, of the JSON that the API serves. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "base/macros.h"

/* The verdict, a line for each device, and what is wrong. */
void report_summary(const json_t *run, FILE *out);
/* The summary with hints at what to run next; the summary and all the rest. */
void report_run(const json_t *run, FILE *out);
void report_whole_run(const json_t *run, FILE *out);
void report_devices(const json_t *inventory, FILE *out);
/* The catalog, and the table of workloads against kinds for each device of the inventory. */
void report_workloads(const json_t *catalog, const json_t *inventory, FILE *out);

/* One line, with whatever cannot be printed replaced. */
void report_line(FILE *out, const char *format, ...) PRINTF_LIKE(2);
/* The lines below a record's heading: its message, diagnosis, action and so on. */
void report_record_details(const json_t *record, const char *indent, FILE *out);
/* Such as "GPU 0: NVIDIA H100 80GB HBM3". */
void report_device_heading(const json_t *device, FILE *out);
