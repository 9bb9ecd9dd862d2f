#include <inttypes.h>
#include <stdlib.h>

#include "base/json_util.h"
#include "cli/remote.h"
#include "report/lists.h"
#include "report/text.h"

static void print_status(const json_t *status, const json_t *inventory)
{
	report_line(stdout, "svmsoakd %s is %s.", member_text(status, "version"), member_text(status, "state"));
	if (*member_text(status, "reload_error"))
		report_line(stdout, "The last reload was refused: %s", member_text(status, "reload_error"));
	if (*member_text(status, "store_error"))
		report_line(stdout, "Results cannot be stored: %s", member_text(status, "store_error"));
	if (member_flag(status, "autostart_held"))
		puts("The machine kept crashing, so autostart is held until someone starts a run.");
	report_history(inventory, stdout);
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
	struct remote remote = { 0 };
	const struct own_flag own_flags[] = { REMOTE_FLAGS(remote), { 0 } };
	const struct command_line command_line = { "svmsoak status [--url URL] [--token-file FILE] [--json]",
						   "Show the daemon's newest run. The exit status is 0 whatever its "
						   "verdict, and 1 if the daemon does not answer.",
						   own_flags, NO_OPTIONS, arguments };
	remote_open_or_exit(&remote, &command_line);

	struct error error;
	json_auto_t *status = NULL;
	json_auto_t *inventory = NULL;
	if (client_get(&remote.client, "/v1/status", &status, &error) < 0 ||
	    (!remote.as_json && client_get(&remote.client, "/v1/devices", &inventory, &error) < 0))
		return command_fail(&error, EXIT_FAILURE);
	if (remote.as_json)
		json_print(status, stdout);
	else
		print_status(status, inventory);
	return EXIT_SUCCESS;
}
