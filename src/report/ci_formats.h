/* Renderings of a saved run for test harnesses. */
#pragma once

#include <jansson.h>
#include <stdio.h>

void report_junit(const json_t *run, FILE *out);
/* OCP Test and Validation 2.0, as JSON lines. */
void report_ocp(const json_t *run, FILE *out);
