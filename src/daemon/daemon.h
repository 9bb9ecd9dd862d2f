/* svmsoakd's one object. Everything runs on one event loop, so nothing here is locked. */
#pragma once

#include "config/command_line.h"
#include "config/paths.h"
#include "daemon/access.h"
#include "report/progress.h"
#include "supervisor/supervisor.h"

/* The answer to /v1/status, which many clients may ask for many times a second. */
struct status_cache {
	char *text;
	uint64_t revision; /* the recorder's */
	uint64_t good_until;
};

struct daemon {
	const struct command_line *command_line;
	const char *config_path; /* NULL for the default one, which need not exist */
	json_t *catalog;
	struct settings settings;
	struct tls tls;
	struct access access;
	struct error reload_error; /* why the last reload was refused, if it was */

	sd_event *loop;
	struct store *store;
	struct supervisor supervisor;
	struct http *http;
	struct progress progress;
	struct status_cache status_cache;
	struct status_cache summed_status_cache;
	sd_event_source *ready_timer;
	sd_event_source *status_timer;
	uint64_t reported_run; /* the last one whose end has been logged */
	bool autostart_held;   /* after a run that the machine crashed in too often */
	bool ready;
	bool exiting;
};

/* At start-up: goes on with a run that an earlier daemon left, else as daemon_start_work(). */
int daemon_resume_or_start(struct daemon *daemon, struct error *error);
int daemon_start_run(struct daemon *daemon, const struct plan *plan, struct error *error);
/* What an idle daemon does by itself: it starts the [run] plan, or only lists the devices. */
int daemon_start_work(struct daemon *daemon, struct error *error);
