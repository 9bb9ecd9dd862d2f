/* Asks a short-lived worker one thing: "catalog" or "devices". */
#pragma once

#include "supervisor/child.h"

struct question {
	struct child *child; /* while it is out */
	json_t *answer;
	struct failure failure; /* if it came back without an answer */
	void (*settled)(void *owner);
	void *owner;
};

/* The caller has set `settled` and its owner. An earlier answer stays until this one is settled. */
int question_ask(struct question *question, sd_event *loop, const char *mode, uint64_t timeout_usec,
		 struct error *error);
void question_withdraw(struct question *question);
void question_clear(struct question *question);

/* These run a loop of their own until the answer is there, for callers that have nothing else to do. */
int question_catalog(json_t **catalog, struct error *error);
int question_devices(json_t **inventory, struct error *error);
