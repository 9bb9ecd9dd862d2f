/* The daemon's life cycle: start-up, what it tells systemd, signals and shutdown. */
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
	    http_open(daemon->loop, &daemon->settings.listen, routes_service(daemon), &daemon->http, error) < 0 ||
	    open_state(daemon, error) < 0)
		return -EIO;
	loop_require(sd_event_set_watchdog(daemon->loop, true));
	supervisor_init(&daemon->supervisor, daemon->loop, daemon->store, on_supervisor_changed, daemon);
	loop_after(daemon->loop, &daemon->ready_timer, LISTING_GRACE, become_ready, daemon);
	const int r = daemon_resume_or_start(daemon, error);
	/* While autostart is held, no listing of devices is worth waiting for. */
	if (r == 0 && daemon->autostart_held && !supervisor_is_running(&daemon->supervisor))
		become_ready(NULL, 0, daemon);
	return r;
}

/* Serves until SIGTERM or SIGINT. */
static int serve(struct daemon *daemon, struct error *error)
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
	free(daemon->summed_status_cache.text);
	store_close(daemon->store);
	sd_event_source_unref(daemon->ready_timer);
	sd_event_source_unref(daemon->status_timer);
	sd_event_unref(daemon->loop);
	return r;
}

static int complain(const struct error *error, int exit_status)
{
	log_error("%s", error->message);
	return exit_status;
}

static int configure_and_run(struct daemon *daemon, bool check_only)
{
	struct error error;
	if (configuration_read(daemon, &daemon->settings, &daemon->tls, &error) < 0)
		return complain(&error, STATUS_USAGE);
	if (check_only) {
		puts("The configuration is valid.");
		return EXIT_SUCCESS;
	}
	return serve(daemon, &error) < 0 ? complain(&error, EXIT_FAILURE) : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	struct daemon daemon = { 0 };
	bool check_only = false;
	bool version = false;
	const struct own_flag own_flags[] = {
		{ "config", "Read this file and its drop-ins [" DEFAULT_CONFIG "]", NULL, &daemon.config_path, "FILE" },
		{ "check", "Only validate the configuration", &check_only, NULL, NULL },
		{ "version", "Print the version", &version, NULL, NULL },
		{ 0 },
	};
	const struct command_line command_line = {
		.usage = "svmsoakd [--config FILE] [--KEY VALUE]...",
		.summary = "Soak OpenCL devices' shared virtual memory, and serve the results over HTTP. Stays in the "
			   "foreground.",
		.own_flags = own_flags,
		.reach = ALL_OPTIONS,
		.arguments = argv + (argc > 0),
	};
	daemon.command_line = &command_line;

	struct error error;
	const int parsed = command_line_parse(&command_line, &error);
	if (parsed != 0)
		return parsed < 0 ? complain(&error, STATUS_USAGE) : EXIT_SUCCESS;
	if (version) {
		puts("svmsoakd " PACKAGE_VERSION);
		return EXIT_SUCCESS;
	}
	if (worker_query_catalog(&daemon.catalog, &error) < 0)
		return complain(&error, EXIT_FAILURE);
	const int exit_status = configure_and_run(&daemon, check_only);
	tls_clear(&daemon.tls);
	plan_release_files(&daemon.settings.plan);
	json_decref(daemon.catalog);
	return exit_status;
}
