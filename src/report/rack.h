/* The status of many daemons at once, with a line for each device. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/*
 * One host: its `url`, `name` and `verdict`, its `status` if that is sound, and an `error` if it shows no run.
 * `status` is its answer to /v1/status; where there was none, `trouble` says why.
 */
json_t *rack_host(const char *url, const char *name, json_t *status, const char *trouble);
/* Of {"hosts": [...]}. */
void report_rack(const json_t *rack, FILE *out);
/* The devices of a status that its run left out, if there are any. */
void report_earlier_devices(const json_t *status, FILE *out);
