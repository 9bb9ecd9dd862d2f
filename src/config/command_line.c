/*
 * getopt_long() cannot do this job: it knows no other case, no _ for -, and no "--strict yes", and it always takes
 * abbreviations, which the next new option would break.
 */
#include "config/command_line.h"

#include <errno.h>

#include "base/heap.h"
#include "base/text.h"
#include "config/catalog.h"
#include "config/config_file.h"
#include "config/option_set.h"

struct flag {
	char name[NAME_SIZE];
	const char *attached_value; /* after "=" */
	char *const *rest;          /* the arguments that follow */
};

struct spelling {
	char text[NAME_SIZE];
};

static struct spelling flag_spelling(const struct option_row *row)
{
	struct spelling name;
	TEXT_COPY(name.text, row->name);
	for (char *underscore = strchr(name.text, '_'); underscore; underscore = strchr(underscore, '_'))
		*underscore = '-';
	return name;
}

static bool takes_option(const struct command_line *command_line, const struct option_row *row)
{
	if (command_line->reach == CHECK_OPTIONS)
		return row && row->for_check;
	return row && (command_line->reach == ALL_OPTIONS ||
		       (command_line->reach != NO_OPTIONS && row->section == SECTION_RUN));
}

static int take_value(struct flag *flag, const char **value, struct error *error)
{
	if (!flag->attached_value && (!*flag->rest || strncmp(*flag->rest, "--", 2) == 0))
		return error_set(error, -EINVAL, "--%s needs a value", flag->name);
	*value = flag->attached_value ? flag->attached_value : *flag->rest++;
	return 0;
}

static int apply_own_flag(const struct own_flag *own, struct flag *flag, struct error *error)
{
	if (own->value)
		return take_value(flag, own->value, error);
	if (flag->attached_value)
		return error_set(error, -EINVAL, "--%s takes no value", flag->name);
	*own->is_set = true;
	return 0;
}

static int refuse_unknown(const struct command_line *command_line, const struct flag *flag, struct error *error)
{
	const struct option_row *nearest = option_nearest(flag->name);
	if (option_find(flag->name))
		return error_set(error, -EINVAL, "--%s is not an option of this command; try --help", flag->name);
	if (takes_option(command_line, nearest))
		return error_set(error, -EINVAL, "unknown option --%s; did you mean --%s?", flag->name,
				 flag_spelling(nearest).text);
	return error_set(error, -EINVAL, "unknown option --%s; try --help", flag->name);
}

static int apply_flag(const struct command_line *command_line, struct flag *flag, json_t *options, struct error *error)
{
	for (const struct own_flag *own = command_line->own_flags; own->name; own++)
		if (*own->name && strcasecmp(own->name, flag->name) == 0)
			return apply_own_flag(own, flag, error);

	const struct option_row *negated = strncasecmp(flag->name, "no-", 3) == 0 ? option_find(flag->name + 3) : NULL;
	if (takes_option(command_line, negated) && option_is_switch(negated) && !flag->attached_value)
		return option_set_add(options, negated, "false", error);

	const struct option_row *row = option_find(flag->name);
	if (!takes_option(command_line, row))
		return refuse_unknown(command_line, flag, error);
	const char *value = "true";
	const bool bare = option_is_switch(row) && !flag->attached_value && (!*flag->rest || **flag->rest == '-');
	const int r = bare ? 0 : take_value(flag, &value, error);
	return r < 0 ? r : option_set_add(options, row, value, error);
}

static bool take_operand(const struct command_line *command_line, const char *argument)
{
	for (const struct own_flag *own = command_line->own_flags; own->name; own++) {
		if (*own->name)
			continue;
		const char **place = own->value;
		while (strstr(own->placeholder, "...") && *place && *place != argument)
			place++;
		if (!*place || *place == argument) {
			*place = argument;
			return true;
		}
	}
	return false;
}

static struct flag flag_at(char *const *argument)
{
	const char *equals = strchr(*argument, '=');
	struct flag flag = { .attached_value = equals ? equals + 1 : NULL, .rest = argument + 1 };
	TEXT_FORMAT(flag.name, "%.*s", (int)strcspn(*argument + 2, "="), *argument + 2);
	return flag;
}

const char **command_line_values(const struct command_line *command_line, const char *name)
{
	const char **values = heap_zeroed(1, sizeof *values);
	size_t count = 0;
	for (char *const *next = command_line->arguments; *next; next++) {
		/* No value begins with two dashes, so none is taken for a flag. */
		if (strncmp(*next, "--", 2) != 0 || strcasecmp(flag_at(next).name, name) != 0)
			continue;
		values = heap_resize(values, count + 2, sizeof *values);
		values[count++] = flag_at(next).attached_value ? flag_at(next).attached_value : next[1];
		values[count] = NULL;
	}
	return values;
}

int command_line_options(const struct command_line *command_line, json_t *options, struct error *error)
{
	for (char *const *next = command_line->arguments; *next;) {
		if (**next != '-' && take_operand(command_line, *next)) {
			next++;
			continue;
		}
		if (strncmp(*next, "--", 2) != 0)
			return error_set(error, -EINVAL, "unexpected argument '%.80s'; try --help", *next);
		struct flag flag = flag_at(next);
		const int r = apply_flag(command_line, &flag, options, error);
		if (r < 0)
			return r;
		next = flag.rest;
	}
	return 0;
}

static void print_flag(const char *name, const char *placeholder, const char *help, const char *fallback)
{
	char flag[NAME_SIZE];
	TEXT_FORMAT(flag, "%s%s%s%s", *name ? "--" : "", name, *name ? " " : "", placeholder ? placeholder : "");
	printf("  %-22s %s%s%s%s\n", flag, help, *fallback ? " [" : "", fallback, *fallback ? "]" : "");
}

static void print_help(const struct command_line *command_line)
{
	printf("Usage: %s\n\n%s\n\n", command_line->usage, command_line->summary);
	for (const struct own_flag *own = command_line->own_flags; own->name; own++)
		print_flag(own->name, own->placeholder, own->help, "");
	for (const struct option_row *row = option_rows; row < option_rows + option_row_count; row++)
		if (takes_option(command_line, row))
			print_flag(flag_spelling(row).text, row->type->placeholder, row->help,
				   command_line->reach == REQUEST_OPTIONS
					   ? ""
					   : option_fallback(row, command_line->reach == ALL_OPTIONS));
	if (command_line->reach == REQUEST_OPTIONS)
		puts("\nWhat is not given is as in the daemon's configuration. --no-NAME turns a switch off.");
	else if (command_line->reach != NO_OPTIONS)
		puts("\nDefaults are in brackets. --no-NAME turns a switch off.");
}

int command_line_parse(const struct command_line *command_line, struct error *error)
{
	for (char *const *argument = command_line->arguments; *argument; argument++)
		if (strcmp(*argument, "--help") == 0 || strcmp(*argument, "-h") == 0) {
			print_help(command_line);
			return 1;
		}
	json_auto_t *options = json_object();
	return command_line_options(command_line, options, error);
}

int command_line_settings(const struct command_line *command_line, const char *config_path, bool config_must_exist,
			  const json_t *catalog, struct settings *settings, struct error *error)
{
	settings_init(settings, command_line->reach == ALL_OPTIONS);
	json_auto_t *flags = json_object();
	if ((config_path && config_file_apply(settings, catalog, config_path, config_must_exist, error) < 0) ||
	    command_line_options(command_line, flags, error) < 0)
		return -EINVAL;
	option_set_apply(flags, settings);
	return catalog_check_plan(catalog, &settings->plan, error);
}
