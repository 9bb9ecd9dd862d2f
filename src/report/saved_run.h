/* Reading a run's JSON, as `--json` saves it and the API serves it. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "base/error.h"
#include "model/device.h"

#define CHECK_ONLY "check only: no load was applied"

/* -EINVAL, with the cause, if this is no saved run. */
int saved_run_check(const json_t *run, struct error *error);

/* Such as "GPU 0". */
struct device_title saved_device_title(const json_t *device);
/* A counter, summed over the device's pairs. */
uint64_t saved_device_total(const json_t *device, const char *counter);
/* Bytes moved in a second of testing, on average. */
double saved_device_rate(const json_t *device);
/* The highest that a sensor read, as far as the run has kept it. NAN if it never did. */
double saved_device_peak(const json_t *run, const json_t *device, const char *sensor);
/* NAN if the member is missing, or no number. */
double saved_number(const json_t *object, const char *key);
/* Of a device, sample or record. NAN if it has no such reading. */
double saved_sensor(const json_t *holder, const char *sensor);

/* New arrays: those of the run's "failures" or "samples" that belong to the device, or with NULL to none. */
json_t *saved_items_of(const json_t *run, const char *list, const json_t *device);
/* The run's reasons that are about the device. */
json_t *saved_reasons_of(const json_t *run, const json_t *device);
/* Of a run or a device. */
bool saved_needs_action(const json_t *judged);
/* A sentence for each device that needs an action, and one for the run if it needs another. */
json_t *saved_actions(const json_t *run);
/* A sentence for each thing that could not be watched on the device; with NULL, on each device, after its title. */
json_t *saved_unwatched(const json_t *run, const json_t *device);

/* How many of its records a run that had more than it can carry lacks. */
size_t saved_records_left_out(const json_t *run);

bool saved_run_is_strict(const json_t *run);
/* Whether it is a failure, or a warning under `strict` or `fail_on`. */
bool saved_record_fails(const json_t *run, const json_t *record);
bool saved_pair_failed(const json_t *run, const json_t *device, const json_t *pair);
/* Whether it completed a round and verified something. */
bool saved_pair_was_tested(const json_t *pair);
