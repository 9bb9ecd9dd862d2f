/* What a row of the option table holds, and how each type of value is read and written. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "config/plan.h"

enum option_section {
	SECTION_RUN,
	SECTION_DAEMON,
};

struct option_row;

struct option_type {
	const char *placeholder;
	/* Leaves the place alone on error, and words only what is wrong with the value. */
	int (*parse)(const struct option_row *row, const char *text, void *place, struct error *error);
	/* NULL for a value that is not set. */
	json_t *(*to_json)(const struct option_row *row, const void *place);
	const struct notation *notation; /* of a number */
};

struct option_row {
	const char *name;
	enum option_section section;
	bool for_check; /* 'svmsoak check' takes it as a flag */
	const struct option_type *type;
	size_t offset;               /* in struct settings */
	const char *fallback;        /* parsed like a user's value */
	const char *daemon_fallback; /* where the daemon's default differs */
	const char *keyword;         /* the word that stands for zero, or for an empty list */
	const char *const *choices;  /* the words for an enum or a list, ending with NULL */
	uint64_t min;
	uint64_t max;
	const char *help;
};

extern const struct option_type option_address;
extern const struct option_type option_auto_boolean;
extern const struct option_type option_boolean;
extern const struct option_type option_choice;
extern const struct option_type option_count;
extern const struct option_type option_duration;
extern const struct option_type option_list;
extern const struct option_type option_memory;
extern const struct option_type option_path;
extern const struct option_type option_seed;
extern const struct option_type option_size;
extern const struct option_type option_text;

/* A switch needs no value as a flag, and has a --no- form. */
static inline bool option_is_switch(const struct option_row *row)
{
	return row->type == &option_boolean || row->type == &option_auto_boolean;
}
