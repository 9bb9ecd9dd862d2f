#include <inttypes.h>
#include <stdlib.h>

#include "base/json_util.h"
#include "cli/remote.h"
#include "config/option_set.h"
#include "model/run.h"
#include "report/known_issues_file.h"
#include "report/plan_files.h"

/* The daemon reads no file that a request names, so what the files hold is sent. */
static int attach_files(json_t *options, struct error *error)
{
	struct settings settings;
	settings_init(&settings, false);
	option_set_apply(options, &settings);
	const int r = plan_files_read(&settings.plan, NULL, error);
	if (settings.plan.limits)
		json_object_set(options, "limits", settings.plan.limits);
	if (settings.plan.known_issues)
		json_object_set_new(options, "known_issues", known_issues_to_request(settings.plan.known_issues));
	plan_release_files(&settings.plan);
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
		r = attach_files(options, &error);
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
