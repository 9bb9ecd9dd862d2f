/* The API's lists, for people. */
#pragma once

#include <jansson.h>
#include <stdio.h>

void report_runs(const json_t *page, FILE *out);
void report_failures(const json_t *page, FILE *out);
/* Of the answer to /v1/devices. */
void report_history(const json_t *inventory, FILE *out);
