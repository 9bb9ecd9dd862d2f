/* A recorded replay (model/trace_format.h), in memory. Objects and steps are numbered from 1, and 0 stands for none. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "model/trace_format.h"

/* Starts as zero. */
struct numbers {
	uint32_t *items;
	uint32_t count;
};

#define FOR_NUMBERS(name, list)                                                                                        \
	for (uint32_t name##_at = 0, (name) = 0; name##_at < (list).count && ((name) = (list).items[name##_at], true); \
	     name##_at++)

void numbers_add(struct numbers *list, uint32_t number);
bool numbers_have(const struct numbers *list, uint32_t number);

struct trace_object {
	const char *stem;
	const char *declaration; /* empty for an event, and for a state such as a map */
	const char *release;
	enum trace_scope scope;
	uint64_t bytes;
	bool is_unordered;
	uint32_t maker;
	struct numbers uses;       /* the objects that its texts name */
	struct numbers companions; /* the steps that a program has whenever it has the object */
};

struct trace_access {
	enum trace_token token;
	uint32_t object;
	uint64_t offset;
	uint64_t length;
};

struct trace_step {
	uint32_t thread;
	uint32_t round_begin; /* the first step of its thread's round, or 0 outside any */
	enum trace_role role;
	const char *before;
	const char *call;
	const char *after;
	uint32_t queue;
	uint32_t event;
	struct numbers waits;
	struct numbers uses;
	struct numbers makes;
	struct numbers ends;
	struct trace_access *accesses;
	uint32_t access_count;
	int32_t status;
	bool is_in_driver; /* a call that never returned */
	bool blocks;
	bool is_invalid;
	bool is_impossible;
	bool is_check;
	/* From trace_link(). */
	struct numbers follows; /* the steps that are over before it begins, by its queue and its wait list */
	struct numbers gates;   /* the user events that hold it back, and that the host sets later */
	bool runs_before_gated; /* it writes while earlier commands are held back, and so may feed them */
	bool is_tainted;        /* it rests on a step that no program can repeat */
};

struct trace_symptom {
	uint32_t step;
	const char *right_status; /* empty if the step checks by itself */
	const char *check;        /* NULL if no finding followed */
	const char *message;
};

struct trace {
	char *text;
	struct trace_object *objects;
	uint32_t object_count;
	struct trace_step *steps;
	uint32_t step_count;
	struct trace_symptom *symptoms;
	uint32_t symptom_count;
};

/* The trace needs trace_clear(), on error too. */
int trace_read(const char *path, struct trace *trace, struct error *error);
void trace_clear(struct trace *trace);

static inline bool step_is_command(const struct trace_step *step)
{
	return step->role >= ROLE_COMMAND && step->role <= ROLE_BARRIER;
}

/* A sound driver would refuse it, or this one did. */
static inline bool step_is_refused(const struct trace_step *step)
{
	return step->status != 0 || step->is_invalid;
}

static inline bool access_writes(const struct trace_access *access)
{
	return access->token == TOKEN_MODIFIES || access->token == TOKEN_OVERWRITES;
}
