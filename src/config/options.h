/* One row an option. It yields the config key, the flag, the JSON field, the validation and the --help line. */
#pragma once

#include "config/option_types.h"

#define DEFAULT_LISTEN "127.0.0.1:7786"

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
/* The same, but a profile that the object names replaces the one that the settings had. */
int settings_from_json(struct settings *settings, json_t *object, struct error *error);
