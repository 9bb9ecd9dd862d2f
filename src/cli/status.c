#include <inttypes.h>
#include <stdlib.h>

#include "cli/client.h"
#include "cli/commands.h"
#include "model/json_util.h"
#include "report/text.h"

static void print_status(const json_t *status)
{
	report_line(stdout, "svmsoakd %s is %s.", member_text(status, "version"), member_text(status, "state"));
	if (*member_text(status, "reload_error"))
		report_line(stdout, "The last reload was refused: %s", member_text(status, "reload_error"));
	if (member_count(status, "last_failed_run"))
		report_line(stdout, "The last run that failed is %" PRIu64 ".",
			    member_count(status, "last_failed_run"));
	if (json_is_object(json_object_get(status, "run")))
		report_run(json_object_get(status, "run"), stdout);
	else
		puts("There has been no run.");
}

int command_status(char *const *arguments)
{
	const char *url = "http://" DEFAULT_LISTEN;
	bool as_json = false;
	const struct own_flag own_flags[] = {
		{ "url", "Where the daemon listens [http://" DEFAULT_LISTEN "]", NULL, &url, "URL" },
		{ "json", "Print the daemon's answer", &as_json, NULL, NULL },
		{ 0 },
	};
	const struct invocation invocation = { "svmsoak status [--url URL] [--json]",
					       "Show the daemon's newest run. The exit status is 0 whatever its "
					       "verdict, and 1 if the daemon does not answer.",
					       own_flags, NO_OPTIONS, arguments };
	int exit_status = 0;
	if (!command_parse(&invocation, &exit_status))
		return exit_status;

	struct error error;
	json_auto_t *status = NULL;
	if (client_get(url, "/v1/status", &status, &error) < 0)
		return command_fail(&error, EXIT_FAILURE);
	if (as_json)
		json_print(status, stdout);
	else
		print_status(status);
	return EXIT_SUCCESS;
}
