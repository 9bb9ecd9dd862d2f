#include <stdlib.h>

#include "cli/run_source.h"
#include "report/formats.h"
#include "report/text.h"

int command_report(char *const *arguments)
{
	struct remote remote = { 0 };
	const char *source = NULL;
	const char *format_name = NULL;
	bool verbose = false;
	const struct own_flag own_flags[] = {
		{ "", SOURCE_HELP, NULL, &source, "FILE|ID" },
		{ "format", FORMAT_NAMES " [the summary that text opens with]", NULL, &format_name, "NAME" },
		VERBOSE_FLAG(verbose),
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
	int r = format_find(format_name ? format_name : DEFAULT_FORMAT, &format, &error);
	if (r == 0)
		r = run_source_load(&remote, source, &run, &error);
	if (r < 0)
		return remote_fail(&error, r);
	(format_name || verbose ? format->render : report_run)(run, stdout);
	return EXIT_SUCCESS;
}
