#include <stdlib.h>

#include "base/json_util.h"
#include "cli/remote.h"
#include "report/lists.h"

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
