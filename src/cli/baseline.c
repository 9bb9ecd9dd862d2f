#include <stdlib.h>

#include "base/log.h"
#include "base/units.h"
#include "cli/run_source.h"
#include "report/baseline.h"

/* Names every file that will not do, and then prints nothing: limits from only some of the runs would mislead. */
static int print_limits(const char *const *paths, const char *margin)
{
	uint64_t hundredths = 0;
	struct error error;
	if (margin && (units_parse_percent(margin, &hundredths) < 0 || hundredths >= 100 * PERCENT))
		return command_fail(&error,
				    error_set(&error, STATUS_USAGE,
					      "bad margin '%.80s': expected a share below 100%%, such as 5%%", margin));
	if (!*paths)
		return command_fail(&error,
				    error_set(&error, STATUS_USAGE, "name the files of saved runs; try --help"));

	json_auto_t *models = json_object();
	int exit_status = EXIT_SUCCESS;
	for (; *paths; paths++) {
		json_auto_t *run = NULL;
		if (run_source_read_soak(*paths, &run, &error) < 0) {
			exit_status = command_fail(&error, STATUS_USAGE);
		} else if (baseline_add(models, run, &error) < 0) {
			log_error("%s is not a run of known-good cards: %s", *paths, error.message);
			exit_status = STATUS_USAGE;
		}
	}
	if (exit_status == EXIT_SUCCESS)
		report_baseline(models, (struct maybe){ margin != NULL, hundredths }, stdout);
	return exit_status;
}

int command_baseline(char *const *arguments)
{
	const char **paths = command_room_for_operands(arguments);
	const char *margin = NULL;
	const struct own_flag own_flags[] = {
		{ "", "Files that --json saved, of runs that passed", NULL, paths, "FILE..." },
		{ "margin", "How far the minimums lie below the lowest figure [" USUAL_MARGINS "]", NULL, &margin,
		  "SHARE" },
		{ 0 },
	};
	const struct command_line command_line = {
		"svmsoak baseline FILE... [--margin SHARE]",
		"Print acceptance limits for each model, from runs of known-good cards, for the option limits.",
		own_flags, NO_OPTIONS, arguments
	};
	command_parse_or_exit(&command_line);
	const int exit_status = print_limits(paths, margin);
	free(paths);
	return exit_status;
}
