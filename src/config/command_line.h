/* From a command line to settings. From weakest to strongest: default, file, drop-ins, flags. */
#pragma once

#include <stdio.h>

#include "config/options.h"

/* A flag that is the command's own, and no option. It has either a switch or a value. The name "" stands for an
 * argument that is no flag; with a placeholder such as "FILE...", for any number, which fill a zeroed array. */
struct own_flag {
	const char *name;
	const char *help;
	bool *is_set;
	const char **value;
	const char *placeholder;
};

/* Which rows of the option table a command takes. */
enum option_reach {
	NO_OPTIONS,
	CHECK_OPTIONS,
	RUN_OPTIONS,
	REQUEST_OPTIONS, /* the same, sent to the daemon, which supplies the defaults */
	ALL_OPTIONS,
};

struct command_line {
	const char *usage;
	const char *summary;
	const struct own_flag *own_flags; /* ends with a NULL name */
	enum option_reach reach;
	char *const *arguments; /* after the command's name; ends with NULL */
};

/* Sets the own flags and checks the rest. Returns 1 if it has printed the help instead. */
int command_line_parse(const struct command_line *command_line, struct error *error);

/* Of a flag that is given twice, the last counts. After parsing, this gives all its values in a new array
 * that ends with NULL. */
const char **command_line_values(const struct command_line *command_line, const char *name);

/* Adds the options that the flags name to the set. */
int command_line_options(const struct command_line *command_line, json_t *options, struct error *error);

/* `catalog` has the names of the workloads and kinds. `config_path` may be NULL. */
int command_line_settings(const struct command_line *command_line, const char *config_path, bool config_must_exist,
			  const json_t *catalog, struct settings *settings, struct error *error);
