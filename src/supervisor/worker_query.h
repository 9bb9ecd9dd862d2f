/* Asks a short-lived worker one thing: "catalog" or "devices". */
#pragma once

#include "supervisor/child.h"

struct worker_query {
	struct child *child; /* while the worker runs */
	json_t *answer;
	struct failure failure; /* if it came back without an answer */
	bool is_host_trouble;
	void (*settled)(void *owner);
	void *owner;
};

/* Calls `settled` when the worker is gone. An earlier answer stays until the new one comes. */
int worker_query_ask(struct worker_query *query, sd_event *loop, const char *mode, uint64_t timeout_usec,
		     struct error *error);
void worker_query_withdraw(struct worker_query *query);
void worker_query_clear(struct worker_query *query);

/* These run a loop of their own until the answer is there, for callers that have nothing else to do. */
int worker_query_catalog(json_t **catalog, struct error *error);
int worker_query_devices(json_t **inventory, struct error *error);
