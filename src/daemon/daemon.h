/* svmsoakd's one object. Everything runs on one event loop, so nothing here is locked. */
#pragma once

#include "report/progress.h"
#include "supervisor/invocation.h"
#include "supervisor/supervisor.h"

struct daemon {
	const struct invocation *invocation;
	const char *config_path; /* NULL for the default one, which need not exist */
	json_t *catalog;
	struct settings settings;
	struct error reload_error; /* why the last reload was refused, if it was */

	sd_event *loop;
	struct store *store;
	struct supervisor supervisor;
	struct http *http;
	struct progress progress;
	sd_event_source *ready_timer;
	sd_event_source *status_timer;
	uint64_t reported_run; /* the last one whose end has been logged */
	bool ready;
	bool exiting;
};

#define DEFAULT_CONFIG SYSCONFDIR "/svmsoak/svmsoak.conf"

int daemon_read_settings(const struct daemon *daemon, struct settings *settings, struct error *error);
/* Serves until SIGTERM or SIGINT. */
int daemon_run(struct daemon *daemon, struct error *error);
