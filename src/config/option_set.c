#include "config/option_set.h"

#include <errno.h>
#include <stdlib.h>

/* The options that each profile sets. */
static const struct preset {
	enum profile profile;
	const char *option;
	const char *text;
} presets[] = {
	{ PROFILE_QUICK, "duration", "60s" },
	{ PROFILE_QUICK, "emphasis", "even" },
	{ PROFILE_BURN_IN, "duration", "8h" },
	{ PROFILE_BURN_IN, "emphasis", "memory" },
	{ PROFILE_BURN_IN, "workloads", "all, pulse" },
	{ PROFILE_BURN_IN, "fail_on", "degraded" },
	{ PROFILE_DRIVER, "duration", "forever" },
	{ PROFILE_DRIVER, "emphasis", "api" },
	{ PROFILE_DRIVER, "background_load", "false" },
	{ PROFILE_DRIVER, "strict", "true" },
	{ PROFILE_DRIVER, "avoid_known_bugs", "false" },
};

int option_set_add(json_t *options, const struct option_row *row, const char *text, struct error *error)
{
	struct settings scratch;
	const int r = settings_set(&scratch, row, text, error);
	if (r == 0)
		json_object_set_new(options, row->name, json_string(text));
	return r;
}

static void set_checked(struct settings *settings, const struct option_row *row, const char *text)
{
	struct error error;
	if (text && settings_set(settings, row, text, &error) < 0)
		abort();
}

static void set_named(const json_t *options, struct settings *settings)
{
	for (const struct option_row *row = option_rows; row < option_rows + option_row_count; row++)
		set_checked(settings, row, json_string_value(json_object_get(options, row->name)));
}

void option_set_apply(const json_t *options, struct settings *settings)
{
	struct settings named = { .plan = settings->without_profile };
	set_named(options, &named);
	settings->without_profile = named.plan;

	if (json_object_get(options, "profile")) {
		/* This undoes an earlier profile. No option holds what was read from files. */
		named.plan.limits = settings->plan.limits;
		named.plan.known_issues = settings->plan.known_issues;
		settings->plan = named.plan;
		for (const struct preset *preset = presets; preset < presets + COUNT_OF(presets); preset++)
			if (preset->profile == settings->plan.profile)
				set_checked(settings, option_find(preset->option), preset->text);
	}
	set_named(options, settings);
}

/* Each of these gives the text that a config file would hold for the value, or NULL if it is of the wrong type. */
static json_t *scalar_as_text(const struct option_row *row, json_t *value)
{
	if (json_is_string(value))
		return json_incref(value);
	if (option_is_switch(row))
		return json_is_boolean(value) ? json_string(json_is_true(value) ? "true" : "false") : NULL;
	if (json_is_integer(value) && row->type != &option_text)
		return json_sprintf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
	return NULL;
}

static json_t *list_as_text(const struct option_row *row, const json_t *items)
{
	json_t *text = json_string("");
	for (size_t i = 0; i < json_array_size(items) && text; i++) {
		json_auto_t *before = text;
		json_auto_t *item = scalar_as_text(row, json_array_get(items, i));
		text = item ? json_sprintf("%s%s%s", json_string_value(before), i ? "," : "", json_string_value(item))
			    : NULL;
	}
	return text;
}

static const char *json_types_of(const struct option_row *row)
{
	if (option_is_switch(row))
		return "true or false";
	if (row->type == &option_list)
		return "a string, or an array of strings";
	return row->type == &option_text || row->type == &option_choice ? "a string" : "a string or a whole number";
}

static int set_from_json(json_t *options, const char *key, json_t *value, struct error *error)
{
	const struct option_row *row = option_find(key);
	const struct option_row *nearest = option_nearest(key);
	if (!row && nearest && nearest->section == SECTION_RUN)
		return error_set(error, -EINVAL, "unknown option '%.80s'; did you mean %s?", key, nearest->name);
	if (!row)
		return error_set(error, -EINVAL, "unknown option '%.80s'", key);
	if (row->section != SECTION_RUN)
		return error_set(error, -EINVAL, "%s is not a [run] option", row->name);
	if (json_object_get(options, row->name))
		return error_set(error, -EINVAL, "%s is given twice", row->name);

	const bool is_list = json_is_array(value) && row->type == &option_list;
	if (is_list && json_array_size(value) > MAX_LIST_ITEMS)
		return error_set(error, -ERANGE, "bad %s: a list may have at most %d names", row->name, MAX_LIST_ITEMS);
	json_auto_t *text = is_list ? list_as_text(row, value) : scalar_as_text(row, value);
	if (!text)
		return error_set(error, -EINVAL, "bad %s: the wrong JSON type; expected %s", row->name,
				 json_types_of(row));
	return option_set_add(options, row, json_string_value(text), error);
}

int settings_from_json(struct settings *settings, json_t *object, struct error *error)
{
	if (!json_is_object(object))
		return error_set(error, -EINVAL, "a plan must be a JSON object");

	json_auto_t *options = json_object();
	const char *key = NULL;
	json_t *value = NULL;
	json_object_foreach(object, key, value)
		if (set_from_json(options, key, value, error) < 0)
			return -EINVAL;

	option_set_apply(options, settings);
	return 0;
}

int plan_from_json(struct plan *plan, json_t *object, struct error *error)
{
	struct settings settings = { .plan = *plan, .without_profile = *plan };
	const int r = settings_from_json(&settings, object, error);
	*plan = settings.plan;
	return r;
}
