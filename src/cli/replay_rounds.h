/* Which rounds of a saved run `replay` repeats, and how hard it tries to make them fail again. */
#pragma once

#include "cli/replay_worker.h"

enum {
	MAX_ROUNDS = 20 /* of one device */
};

struct replay_request {
	const json_t *run;
	const char *check_wanted; /* NULL for all records that fail the run */
	bool shrinks;
};

struct round_list {
	struct replay_round rounds[MAX_ROUNDS];
	size_t count;
};

bool replay_wants(const struct replay_request *request, const json_t *record);
/* As many as the saved device had. */
uint64_t replay_threads(const json_t *saved);

/* Failures come before warnings. The names point into the run. `reasons` gets why any were left out. */
struct round_list round_list_of(const struct replay_request *request, const json_t *device, json_t *reasons);
/*
 * Each round alone at first. If none fails so, then over and over on the run's threads, and then among its kinds. The
 * list is left saying how they were run last.
 */
int round_list_repeat(struct round_list *list, const struct replay_request *request, const json_t *saved,
		      const struct replay_setup *setup, struct replay_worker_result *result, struct error *error);
