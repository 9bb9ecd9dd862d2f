/* runs and failures, which print the daemon's lists. */
#include <stdlib.h>

#include "base/json_util.h"
#include "base/log.h"
#include "base/units.h"
#include "cli/remote.h"
#include "report/lists.h"

#define DEFAULT_LIMIT "20"

int command_runs(char *const *arguments)
{
	struct remote remote = { 0 };
	const char *limit = DEFAULT_LIMIT;
	const struct own_flag own_flags[] = { { "limit", "How many to list [" DEFAULT_LIMIT "]", NULL, &limit, "N" },
					      REMOTE_FLAGS(remote),
					      { 0 } };
	const struct command_line command_line = { "svmsoak runs [--limit N] [--url URL] [--token-file FILE] [--json]",
						   "List the daemon's runs, newest first.", own_flags, NO_OPTIONS,
						   arguments };
	remote_open_or_exit(&remote, &command_line);
	uint64_t most = 0;
	if (units_parse_integer(limit, &most) < 0 || most == 0) {
		log_error("bad limit '%.80s': expected a whole number above 0", limit);
		return STATUS_USAGE;
	}

	struct error error;
	json_auto_t *list = NULL;
	const int r = remote_get_list(&remote, "/v1/runs", "runs", most, &list, &error);
	if (r < 0)
		return remote_fail(&error, r);
	(remote.as_json ? json_print : report_runs)(list, stdout);
	return EXIT_SUCCESS;
}

int command_failures(char *const *arguments)
{
	struct remote remote = { 0 };
	const struct own_flag own_flags[] = { REMOTE_RUN_ARGUMENT(remote), REMOTE_FLAGS(remote), { 0 } };
	const struct command_line command_line = { "svmsoak failures [ID] [--url URL] [--token-file FILE] [--json]",
						   "List all of a run's failure records.", own_flags, NO_OPTIONS,
						   arguments };
	remote_open_or_exit(&remote, &command_line);

	struct error error;
	uint64_t id = 0;
	json_auto_t *list = NULL;
	int r = remote_find_run(&remote, &id, &error);
	if (r == 0)
		r = remote_get_list(&remote, remote_run_path(id, "/failures").text, "failures", UINT64_MAX, &list,
				    &error);
	if (r < 0)
		return remote_fail(&error, r);
	run_json_add_advice(list);
	(remote.as_json ? json_print : report_failures)(list, stdout);
	return EXIT_SUCCESS;
}
