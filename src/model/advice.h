/* What the operator should do about a record, a device or a run, and why. */
#pragma once

#include <jansson.h>

#include "model/checks.h"

struct advice {
	enum action action;
	const char *cause;
};

/* Sets the object's "action", and its "advice": one sentence for people. */
void advice_write(struct advice advice, json_t *object);
/* The action that a member names; ACTION_NONE if there is none. */
enum action action_read(const json_t *object, const char *key);
