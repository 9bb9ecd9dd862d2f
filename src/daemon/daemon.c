#include "daemon/daemon.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <systemd/sd-daemon.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "daemon/http.h"
#include "daemon/routes.h"
#include "model/address.h"
#include "model/json_util.h"
#include "model/verdict.h"

/* A first request should find the devices listed, but a driver that hangs must not keep the port shut. */
#define LISTING_GRACE (2 * SECOND)
#define STATUS_INTERVAL SECOND

int daemon_read_settings(const struct daemon *daemon, struct settings *settings, struct error *error)
{
	const char *path = daemon->config_path ? daemon->config_path : DEFAULT_CONFIG;
	return invocation_settings(daemon->invocation, path, daemon->config_path != NULL, daemon->catalog, settings,
				   error);
}

static int open_store(struct daemon *daemon, struct error *error)
{
	static const struct {
		const char *variable;
		const char *below;
	} homes[] = { { "STATE_DIRECTORY", "" },
		      { "XDG_STATE_HOME", "/svmsoak" },
		      { "HOME", "/.local/state/svmsoak" } };

	char folder[PATH_MAX];
	memcpy(folder, daemon->settings.state_dir, sizeof folder);
	for (size_t i = 0; i < COUNT_OF(homes) && !*folder; i++) {
		const char *home = getenv(homes[i].variable);
		if (home && *home)
			snprintf(folder, sizeof folder, "%s%s", home, homes[i].below);
	}
	if (!*folder)
		return error_set(error, -EINVAL, "HOME is not set, so state_dir must be");
	const int r = store_open(folder, &daemon->store, error);
	return r < 0 ? r : recorder_close_abandoned_runs(daemon->store, error);
}

static void publish_status(struct daemon *daemon)
{
	const struct run *run = daemon->supervisor.recorder.run;
	char line[SENTENCE_SIZE] = "Idle";
	if (supervisor_is_running(&daemon->supervisor)) {
		progress_update(&daemon->progress, run);
		TEXT_FORMAT(line, "Run %" PRIu64 " (%s): %s", run->id, verdict_name(verdict_of_run(run, NULL)),
			    daemon->progress.line);
	} else if (run) {
		json_auto_t *reasons = json_array();
		TEXT_APPEND(line, "; run %" PRIu64 " ended: %s", run->id, verdict_name(verdict_of_run(run, reasons)));
		if (json_array_size(reasons) > 0)
			TEXT_APPEND(line, ": %s", element_text(reasons, 0));
	}
	sd_notifyf(false, "STATUS=%s", line);
}

static int on_status_timer(sd_event_source *source, uint64_t now, void *userdata)
{
	struct daemon *daemon = userdata;
	publish_status(daemon);
	loop_after(daemon->loop, &daemon->status_timer, STATUS_INTERVAL, on_status_timer, daemon);
	return 0;
}

static int become_ready(sd_event_source *source, uint64_t now, void *userdata)
{
	struct daemon *daemon = userdata;
	if (daemon->ready || daemon->exiting)
		return 0;
	daemon->ready = true;
	struct error error;
	if (http_serve(daemon->http, &error) < 0) {
		log_error("%s", error.message);
		exit(EXIT_FAILURE);
	}
	log_info("serving http://%s/v1/status", address_format(http_address(daemon->http)).text);
	on_status_timer(NULL, 0, daemon);
	sd_notify(false, "READY=1");
	return 0;
}

static void log_verdict(const struct run *run)
{
	json_auto_t *reasons = json_array();
	const enum verdict verdict = verdict_of_run(run, reasons);
	const int priority = verdict == VERDICT_PASS ? LOG_INFO : LOG_WARNING;
	log_message(priority, "run %" PRIu64 " ended: %s", run->id, verdict_name(verdict));
	for (size_t i = 0; i < json_array_size(reasons); i++)
		log_message(priority, "run %" PRIu64 ": %s", run->id, element_text(reasons, i));
}

static void on_supervisor_changed(void *owner)
{
	struct daemon *daemon = owner;
	const struct run *run = daemon->supervisor.recorder.run;
	if (run && run->has_ended && run->id != daemon->reported_run) {
		daemon->reported_run = run->id;
		log_verdict(run);
		publish_status(daemon);
	}
	become_ready(NULL, 0, daemon);
	if (daemon->exiting && !supervisor_is_running(&daemon->supervisor))
		sd_event_exit(daemon->loop, 0);
}

static int start_work(struct daemon *daemon, struct error *error)
{
	if (!daemon->settings.autostart)
		return supervisor_list_devices(&daemon->supervisor, daemon->settings.plan.hang_timeout_usec, error);
	daemon->progress = (struct progress){ 0 };
	const int r = supervisor_start_run(&daemon->supervisor, &daemon->settings.plan, error);
	if (r == 0)
		log_info("run %" PRIu64 " started", daemon->supervisor.recorder.run->id);
	return r;
}

static int on_terminate(sd_event_source *source, const struct signalfd_siginfo *info, void *userdata)
{
	struct daemon *daemon = userdata;
	daemon->exiting = true;
	sd_notify(false, "STOPPING=1");
	supervisor_stop_run(&daemon->supervisor);
	on_supervisor_changed(daemon);
	return 0;
}

static bool plans_differ(const struct settings *first, const struct settings *second)
{
	json_auto_t *a = plan_to_json(&first->plan);
	json_auto_t *b = plan_to_json(&second->plan);
	return first->autostart != second->autostart || !json_equal(a, b);
}

/* A reload never cuts a burn-in short. An idle daemon acts on a changed plan as it would at start. */
static void adopt(struct daemon *daemon, struct settings *fresh)
{
	const struct settings *old = &daemon->settings;
	if (strcmp(address_format(&fresh->listen).text, address_format(&old->listen).text) != 0 ||
	    strcmp(fresh->state_dir, old->state_dir) != 0)
		log_warning("listen and state_dir change only with a restart");
	fresh->listen = old->listen;
	memcpy(fresh->state_dir, old->state_dir, sizeof fresh->state_dir);
	const bool changed = plans_differ(old, fresh);
	daemon->settings = *fresh;

	const bool running = supervisor_is_running(&daemon->supervisor);
	log_info("configuration reloaded%s", changed && running ? "; the active run keeps its plan" : "");
	struct error error;
	if (changed && !running && start_work(daemon, &error) < 0)
		log_error("%s", error.message);
}

static int on_reload(sd_event_source *source, const struct signalfd_siginfo *info, void *userdata)
{
	struct daemon *daemon = userdata;
	if (daemon->exiting)
		return 0;
	sd_notifyf(false, "RELOADING=1\nMONOTONIC_USEC=%" PRIu64, clock_usec());
	struct settings fresh;
	daemon->reload_error = (struct error){ "" };
	if (daemon_read_settings(daemon, &fresh, &daemon->reload_error) < 0)
		log_error("reload refused, so the old configuration stays: %s", daemon->reload_error.message);
	else
		adopt(daemon, &fresh);
	if (daemon->ready)
		sd_notify(false, "READY=1");
	return 0;
}

static int start(struct daemon *daemon, struct error *error)
{
	if (loop_open(&daemon->loop, error) < 0 ||
	    loop_on_signal(daemon->loop, SIGTERM, on_terminate, daemon, error) < 0 ||
	    loop_on_signal(daemon->loop, SIGINT, on_terminate, daemon, error) < 0 ||
	    loop_on_signal(daemon->loop, SIGHUP, on_reload, daemon, error) < 0 ||
	    http_open(daemon->loop, &daemon->settings.listen, routes_answer, daemon, &daemon->http, error) < 0 ||
	    open_store(daemon, error) < 0)
		return -EIO;
	loop_require(sd_event_set_watchdog(daemon->loop, true));
	supervisor_init(&daemon->supervisor, daemon->loop, daemon->store, on_supervisor_changed, daemon);
	loop_after(daemon->loop, &daemon->ready_timer, LISTING_GRACE, become_ready, daemon);
	return start_work(daemon, error);
}

int daemon_run(struct daemon *daemon, struct error *error)
{
	const int r = start(daemon, error);
	if (r == 0)
		loop_require(sd_event_loop(daemon->loop));

	supervisor_clear(&daemon->supervisor);
	http_close(daemon->http);
	store_close(daemon->store);
	sd_event_source_unref(daemon->ready_timer);
	sd_event_source_unref(daemon->status_timer);
	sd_event_unref(daemon->loop);
	return r;
}
