#include <stdlib.h>

#include "cli/run_source.h"
#include "report/formats.h"

int command_report(char *const *arguments)
{
	struct remote remote = { 0 };
	const char *source = NULL;
	const char *format_name = DEFAULT_FORMAT;
	const struct own_flag own_flags[] = {
		{ "", SOURCE_HELP, NULL, &source, "FILE|ID" },
		{ "format", FORMAT_NAMES " [" DEFAULT_FORMAT "]", NULL, &format_name, "NAME" },
		REMOTE_DAEMON_FLAGS(remote),
		{ 0 },
	};
	const struct command_line command_line = { "svmsoak report FILE|ID [--format NAME]",
						   "Render a run on standard output. The exit status is 0 whatever its "
						   "verdict.",
						   own_flags, NO_OPTIONS, arguments };
	remote_open_or_exit(&remote, &command_line);

	struct error error;
	const struct format *format = NULL;
	json_auto_t *run = NULL;
	int r = format_find(format_name, &format, &error);
	if (r == 0)
		r = run_source_load(&remote, source, &run, &error);
	if (r < 0)
		return remote_fail(&error, r);
	format->render(run, stdout);
	return EXIT_SUCCESS;
}
