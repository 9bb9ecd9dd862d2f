#include <inttypes.h>
#include <stdlib.h>

#include "base/json_util.h"
#include "cli/remote.h"
#include "config/option_set.h"
#include "report/limits_file.h"

/* The daemon reads no file that a request names, so the limits themselves are sent. */
static int attach_limits(json_t *options, struct error *error)
{
	struct settings settings;
	settings_init(&settings, false);
	option_set_apply(options, &settings);
	json_t *limits = NULL;
	const int r = limits_file_read(settings.plan.limits_file, &limits, error);
	if (limits)
		json_object_set_new(options, "limits", limits);
	return r;
}

int command_start(char *const *arguments)
{
	struct remote remote = { 0 };
	const struct own_flag own_flags[] = { REMOTE_FLAGS(remote), { 0 } };
	const struct command_line command_line = {
		"svmsoak start [--KEY VALUE]... [--url URL] [--token-file FILE] [--json]",
		"Have the daemon start a run. 'svmsoak wait' then gives its verdict.", own_flags, REQUEST_OPTIONS,
		arguments
	};
	remote_open_or_exit(&remote, &command_line);

	struct error error;
	json_auto_t *options = json_object();
	json_auto_t *run = NULL;
	int r = command_line_options(&command_line, options, &error);
	if (r == 0)
		r = attach_limits(options, &error);
	if (r == 0)
		r = client_post(&remote.client, "/v1/runs", options, &run, &error);
	if (r < 0)
		return remote_fail(&error, r);
	if (remote.as_json)
		json_print(run, stdout);
	else
		printf("Run %" PRIu64 " has started.\n", member_count(run, "id"));
	return EXIT_SUCCESS;
}
