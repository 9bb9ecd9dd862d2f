/* One row an option. It yields the config key, the flag, the JSON field, the validation and the --help line. */
#pragma once

#include <jansson.h>
#include <stddef.h>

#include "base/error.h"
#include "config/plan.h"

#define DEFAULT_LISTEN "127.0.0.1:7786"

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
};

struct option_row {
	const char *name;
	enum option_section section;
	const struct option_type *type;
	size_t offset;               /* in struct settings */
	const char *fallback;        /* parsed like a user's value */
	const char *daemon_fallback; /* where the daemon's default differs */
	const char *keyword;         /* the word that stands for zero */
	const char *const *choices;  /* the words for an enum, ending with NULL */
	uint64_t min;
	uint64_t max;
	const char *help;
};

extern const struct option_row option_rows[];
extern const size_t option_row_count;

const char *option_section_name(enum option_section section);
const char *option_fallback(const struct option_row *row, bool for_daemon);

/* Letter case does not matter, and a dash counts as an underscore. */
const struct option_row *option_find(const char *name);
/* The row that a mistyped name may have meant, or NULL. */
const struct option_row *option_nearest(const char *name);

void settings_init(struct settings *settings, bool for_daemon);
int settings_set(struct settings *settings, const struct option_row *row, const char *text, struct error *error);
json_t *settings_to_json(const struct settings *settings, enum option_section section);

json_t *plan_to_json(const struct plan *plan);
/* Options that the object leaves out keep their value, unless its profile sets them. On error all do. */
int plan_from_json(struct plan *plan, json_t *object, struct error *error);
