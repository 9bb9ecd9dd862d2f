/* Runs, their failure records and samples in SQLite, each as the JSON that the API serves (docs/architecture.md). */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"

struct store;

enum {
	MAX_PLOT_SAMPLES = 600
};

/* Takes the folder for this process alone. With NULL the store lives in memory. */
int store_open(const char *folder, struct store **result, struct error *error);
void store_close(struct store *store);

/* From now on the store's files stay below this size, as far as the newest run allows. */
int store_set_limit(struct store *store, uint64_t bytes, struct error *error);

/* Only the run is required. */
struct store_change {
	const json_t *run;
	const json_t *checkpoint; /* without one, the run cannot be resumed */
	const json_t *failures;   /* new or changed */
	const json_t *samples;
	uint64_t sample_tick; /* counts, from 0, the times that the run has been sampled */
};

/* All or nothing, and durably. */
int store_save(struct store *store, const struct store_change *change, struct error *error);
/* Whether the last save failed, be it in an earlier process. */
bool store_is_behind(const struct store *store);

enum store_mark {
	NEWEST_RUN,
	NEWEST_FAILED_RUN,
	NEWEST_UNENDED_RUN,
};

/* A run's id, or 0 if there is no such run. */
int store_find(struct store *store, enum store_mark mark, uint64_t *id, struct error *error);
/* These two give -ENOENT if there is no such run. A loaded run has FAILURES_IN_RUN of its records. */
int store_require_run(struct store *store, uint64_t id, struct error *error);
int store_load_run(struct store *store, uint64_t id, json_t **run, struct error *error);
/* NULL if the run has none. */
int store_load_checkpoint(struct store *store, uint64_t run_id, json_t **checkpoint, struct error *error);
/* Adds all of the run's records to the array. They are numbered from 1. */
int store_load_failures(struct store *store, uint64_t run_id, json_t *failures, struct error *error);
/* Adds the run's samples to the array, oldest first, thinned to at most MAX_PLOT_SAMPLES for each device. */
int store_load_plot_samples(struct store *store, uint64_t run_id, json_t *samples, struct error *error);
/* Adds to the array what each device that was ever tested has been through. It outlasts the runs. */
int store_load_history(struct store *store, json_t *devices, struct error *error);

/*
 * Adds to the array the devices that the newest run leaves out, as when one card is retested. Each is as its last run
 * has it, with that run's id as "run". A device is forgotten once another is tested in its slot, or all GPUs are
 * without it.
 */
int store_load_earlier_devices(struct store *store, const json_t *newest_run, json_t *devices, struct error *error);

#define MAX_PAGE_BYTES (8 * MIB)

struct page {
	uint64_t after; /* the id that the page before ended with, or 0 */
	uint64_t limit;
};

enum store_list {
	LIST_RUNS, /* newest first */
	LIST_FAILURES,
	LIST_SAMPLES,
};

/* Writes {"NAME": [...], "next": the `after` of the following page, or null}. */
int store_write_page(struct store *store, enum store_list list, uint64_t run_id, struct page page, FILE *out,
		     struct error *error);
