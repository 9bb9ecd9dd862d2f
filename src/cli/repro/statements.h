/* A slice's steps as C. */
#pragma once

#include <jansson.h>

#include "cli/repro/slice.h"

struct statements {
	char *globals;
	char *set_up;   /* what runs once */
	char *lap;      /* what each thread repeats */
	json_t *calls;  /* the lap's commands, and the call that shows the fault */
	uint64_t bytes; /* of memory that a lap allocates */
	bool has_user_event;
};

/* With `one_at_a_time`, the host waits for each command that no user event holds back. */
struct statements statements_write(const struct slice *slice, bool one_at_a_time);
void statements_clear(struct statements *statements);
