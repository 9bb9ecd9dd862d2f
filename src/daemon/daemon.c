#include "daemon/daemon.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <systemd/sd-daemon.h>

#include "base/clock.h"
#include "base/json_util.h"
#include "base/log.h"
#include "base/text.h"
#include "config/address.h"
#include "daemon/configuration.h"
#include "daemon/routes.h"
#include "model/verdict.h"

/* A first request should find the devices listed, but a driver that hangs must not keep the port shut. */
#define LISTING_GRACE (2 * SECOND)
#define STATUS_INTERVAL SECOND

static int open_state(struct daemon *daemon, struct error *error)
{
	const struct path folder = paths_state_dir(&daemon->settings);
	if (!*folder.text)
		return error_set(error, -EINVAL, "HOME is not set, so state_dir must be");
	if (store_open(folder.text, &daemon->store, error) < 0)
		return -EIO;
	struct error cause;
	if (store_set_limit(daemon->store, daemon->settings.max_store_size, &cause) < 0)
		log_warning("the store could not be brought below max_store_size: %s", cause.message);
	return access_open(&daemon->access, &daemon->settings, folder.text, error);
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
	if (daemon->autostart_held)
		TEXT_APPEND(line, "; autostart is held");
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
	if (http_serve(daemon->http, &daemon->tls, &error) < 0) {
		log_error("%s", error.message);
		exit(EXIT_FAILURE);
	}
	log_info("serving http%s://%s/v1/status", daemon->tls.certificate ? "s" : "",
		 address_format(http_address(daemon->http)).text);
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
	if (run && run->suspended)
		log_info("run %" PRIu64 " is kept, and resumes at the next start", run->id);
	become_ready(NULL, 0, daemon);
	if (daemon->exiting && !supervisor_is_running(&daemon->supervisor))
		sd_event_exit(daemon->loop, 0);
}

int daemon_start_run(struct daemon *daemon, const struct plan *plan, struct error *error)
{
	const int r = supervisor_start_run(&daemon->supervisor, plan, error);
	if (r < 0)
		return r;
	daemon->progress = (struct progress){ 0 };
	daemon->autostart_held = false;
	log_info("run %" PRIu64 " started", daemon->supervisor.recorder.run->id);
	return 0;
}

static int list_devices(struct daemon *daemon, struct error *error)
{
	if (!daemon->autostart_held)
		return supervisor_list_devices(&daemon->supervisor, daemon->settings.plan.hang_timeout_usec, error);
	log_warning("the machine crashed %d times in the last run, so no driver is loaded and autostart is held "
		    "until someone starts a run",
		    MAX_MACHINE_CRASHES);
	return become_ready(NULL, 0, daemon);
}

int daemon_start_work(struct daemon *daemon, struct error *error)
{
	if (daemon->settings.autostart && !daemon->autostart_held)
		return daemon_start_run(daemon, &daemon->settings.plan, error);
	return list_devices(daemon, error);
}

/* The hold needs no mark of its own: it lasts for as long as that run is the newest. */
static int read_hold(struct daemon *daemon, struct error *error)
{
	uint64_t newest = 0;
	json_auto_t *stored = NULL;
	if (store_find(daemon->store, NEWEST_RUN, &newest, error) < 0 ||
	    (newest && store_load_run(daemon->store, newest, &stored, error) < 0))
		return -EIO;
	const struct run *run = daemon->supervisor.recorder.run;
	daemon->autostart_held =
		(run ? run->machine_crashes : member_count(stored, "machine_crashes")) >= MAX_MACHINE_CRASHES;
	return 0;
}

static int resume_or_start(struct daemon *daemon, struct error *error)
{
	const int kept = supervisor_resume_run(&daemon->supervisor, error);
	if (kept < 0 || read_hold(daemon, error) < 0)
		return -EIO;
	if (!kept)
		return daemon_start_work(daemon, error);
	if (!supervisor_is_running(&daemon->supervisor))
		return list_devices(daemon, error);
	log_info("run %" PRIu64 " resumed", daemon->supervisor.recorder.run->id);
	return 0;
}

static int on_terminate(sd_event_source *source, const struct signalfd_siginfo *info, void *userdata)
{
	struct daemon *daemon = userdata;
	struct supervisor *supervisor = &daemon->supervisor;
	daemon->exiting = true;
	sd_notify(false, "STOPPING=1");
	if (!supervisor_is_running(supervisor))
		sd_event_exit(daemon->loop, 0);
	else if (supervisor->recorder.run->plan.duration_usec)
		supervisor_suspend_run(supervisor);
	else
		supervisor_stop_run(supervisor);
	return 0;
}

static int on_reload(sd_event_source *source, const struct signalfd_siginfo *info, void *userdata)
{
	struct daemon *daemon = userdata;
	if (daemon->exiting)
		return 0;
	sd_notifyf(false, "RELOADING=1\nMONOTONIC_USEC=%" PRIu64, clock_usec());
	configuration_reload(daemon);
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
	    open_state(daemon, error) < 0)
		return -EIO;
	loop_require(sd_event_set_watchdog(daemon->loop, true));
	supervisor_init(&daemon->supervisor, daemon->loop, daemon->store, on_supervisor_changed, daemon);
	loop_after(daemon->loop, &daemon->ready_timer, LISTING_GRACE, become_ready, daemon);
	return resume_or_start(daemon, error);
}

int daemon_run(struct daemon *daemon, struct error *error)
{
	const int r = start(daemon, error);
	if (r == 0)
		loop_require(sd_event_loop(daemon->loop));

	struct recorder *recorder = &daemon->supervisor.recorder;
	if (recorder->run && recorder_is_failing(recorder) && recorder_save(recorder) < 0)
		log_error("the latest results of run %" PRIu64 " are lost: %s", recorder->run->id,
			  recorder->store_error.message);
	http_close(daemon->http);
	supervisor_clear(&daemon->supervisor);
	free(daemon->status_cache.text);
	store_close(daemon->store);
	sd_event_source_unref(daemon->ready_timer);
	sd_event_source_unref(daemon->status_timer);
	sd_event_unref(daemon->loop);
	return r;
}
