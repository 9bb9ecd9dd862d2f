/* Runs and their failure records in SQLite, each as the JSON that the API serves (docs/architecture.md). */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "base/error.h"

struct store;

/* Takes the folder for this process alone. With NULL the store lives in memory. */
int store_open(const char *folder, struct store **result, struct error *error);
void store_close(struct store *store);

/* Adds or replaces the run and these of its failure records, all or nothing, and durably. */
int store_save(struct store *store, const json_t *run, const json_t *failures, struct error *error);

enum store_mark {
	NEWEST_RUN,
	NEWEST_FAILED_RUN,
	NEWEST_UNENDED_RUN,
};

/* A run's id, or 0 if there is no such run. */
int store_find(struct store *store, enum store_mark mark, uint64_t *id, struct error *error);
/* How many failure records the run has. They are numbered from 1. */
int store_count_failures(struct store *store, uint64_t run_id, uint64_t *count, struct error *error);
/* With its first failure records. -ENOENT if there is no such run. */
int store_load_run(struct store *store, uint64_t id, json_t **run, struct error *error);

struct page {
	uint64_t after; /* the id that the page before ended with, or 0 */
	uint64_t limit;
};

/* These write {"runs" or "failures": [...], "next": the `after` of the following page, or null}. */
int store_write_runs(struct store *store, struct page page, FILE *out, struct error *error);
int store_write_failures(struct store *store, uint64_t run_id, struct page page, FILE *out, struct error *error);
