/* stop, pause and resume, which differ in one word. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/json_util.h"
#include "base/text.h"
#include "cli/remote.h"
#include "report/text.h"

/* The daemon holds its answer to a stop for a few seconds only, and the last check of a large card takes longer. */
static int send_verb(struct remote *remote, const char *verb, json_t **run, struct error *error)
{
	char below[16];
	TEXT_FORMAT(below, "/%s", verb);
	uint64_t id = 0;
	int r = remote_find_run(remote, &id, error);
	while (r == 0) {
		r = client_post(&remote->client, remote_run_path(id, below).text, NULL, run, error);
		if (r < 0 || strcmp(verb, "stop") != 0 || member_is(*run, "state", "ended"))
			break;
		json_decref(*run);
		*run = NULL;
		clock_sleep(100 * MSEC);
	}
	return r;
}

static int control(const char *verb, const char *summary, char *const *arguments)
{
	struct remote remote = { 0 };
	char usage[128];
	TEXT_FORMAT(usage, "svmsoak %s [ID] [--url URL] [--token-file FILE] [--json]", verb);
	bool verbose = false;
	const struct own_flag own_flags[] = {
		REMOTE_RUN_ARGUMENT(remote), REMOTE_FLAGS(remote), VERBOSE_FLAG(verbose), { 0 }
	};
	const struct command_line command_line = { usage, summary, own_flags, NO_OPTIONS, arguments };
	remote_open_or_exit(&remote, &command_line);

	struct error error;
	json_auto_t *run = NULL;
	const int r = send_verb(&remote, verb, &run, &error);
	if (r < 0)
		return remote_fail(&error, r);
	if (remote.as_json)
		json_print(run, stdout);
	else if (member_is(run, "state", "ended"))
		(verbose ? report_whole_run : report_run)(run, stdout);
	else
		report_line(stdout, "Run %" PRIu64 " is %s.", member_count(run, "id"), member_text(run, "state"));
	return EXIT_SUCCESS;
}

int command_stop(char *const *arguments)
{
	return control("stop", "End the daemon's run. The exit status is 0 whatever its verdict.", arguments);
}

int command_pause(char *const *arguments)
{
	return control("pause", "Idle the devices and stop the run's clock. Their memory stays allocated.", arguments);
}

int command_resume(char *const *arguments)
{
	return control("resume", "Go on with a paused run.", arguments);
}
