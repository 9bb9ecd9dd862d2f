#include <errno.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/progress_bar.h"
#include "report/plan_files.h"
#include "supervisor/run_loader.h"
#include "supervisor/supervisor.h"

#define REDRAW_INTERVAL (250 * MSEC)

struct runner {
	sd_event *loop;
	struct store *store;
	struct supervisor supervisor;
	struct progress_bar bar;
	sd_event_source *timer;
	bool is_check;
};

static void on_changed(void *owner)
{
	struct runner *runner = owner;
	if (!supervisor_is_running(&runner->supervisor))
		sd_event_exit(runner->loop, 0);
}

static int on_signal(sd_event_source *source, const struct signalfd_siginfo *info, void *userdata)
{
	struct runner *runner = userdata;
	log_info("stopping, after a last check of what was written");
	supervisor_stop_run(&runner->supervisor);
	return 0;
}

static int on_timer(sd_event_source *source, uint64_t now, void *userdata)
{
	struct runner *runner = userdata;
	progress_bar_show(&runner->bar, runner->supervisor.recorder.run);
	loop_after(runner->loop, &runner->timer, REDRAW_INTERVAL, on_timer, runner);
	return 0;
}

static int run_to_end(struct runner *runner, const struct plan *plan, struct error *error)
{
	if (loop_open(&runner->loop, error) < 0 || store_open(NULL, &runner->store, error) < 0 ||
	    loop_on_signal(runner->loop, SIGINT, on_signal, runner, error) < 0 ||
	    loop_on_signal(runner->loop, SIGTERM, on_signal, runner, error) < 0)
		return -EIO;
	/* Under nohup SIGHUP stays ignored. Otherwise it stops the run in good order, so that results are printed. */
	struct sigaction on_hang_up;
	if (sigaction(SIGHUP, NULL, &on_hang_up) == 0 && on_hang_up.sa_handler != SIG_IGN &&
	    loop_on_signal(runner->loop, SIGHUP, on_signal, runner, error) < 0)
		return -EIO;
	supervisor_init(&runner->supervisor, runner->loop, runner->store, on_changed, runner);
	runner->supervisor.checks_only = runner->is_check;
	const int r = supervisor_start_run(&runner->supervisor, plan, error);
	if (r < 0)
		return r;
	if (!runner->is_check)
		on_timer(NULL, 0, runner);
	loop_require(sd_event_loop(runner->loop));
	progress_bar_erase();
	return 0;
}

static int print_result(struct recorder *recorder, bool as_json, bool verbose)
{
	struct error error;
	json_auto_t *result = NULL;
	if (run_loader_load(recorder, recorder->run->id, &result, &error) < 0)
		return command_fail(&error, STATUS_INCOMPLETE);
	return command_print_run(result, as_json, verbose);
}

int command_run_plan(struct command_line command_line)
{
	const char *config_path = NULL;
	bool as_json = false;
	bool verbose = false;
	const struct own_flag own_flags[] = {
		{ "config", "Read this file and its drop-ins first", NULL, &config_path, "FILE" },
		{ "json", "Print the run as JSON, and only that, on standard output", &as_json, NULL, NULL },
		VERBOSE_FLAG(verbose),
		{ 0 },
	};
	command_line.own_flags = own_flags;
	command_parse_or_exit(&command_line);
	log_set_brief(!verbose);

	struct error error;
	struct settings settings;
	json_auto_t *catalog = NULL;
	if (worker_query_catalog(&catalog, &error) < 0)
		return command_fail(&error, STATUS_INCOMPLETE);
	if (command_line_settings(&command_line, config_path, true, catalog, &settings, &error) < 0)
		return command_fail(&error, STATUS_USAGE);

	struct runner runner = { .is_check = command_line.reach == CHECK_OPTIONS };
	if (runner.is_check)
		*settings.plan.limits_file = *settings.plan.known_issues_file = '\0';
	if (plan_files_read(&settings.plan, catalog, &error) < 0)
		return command_fail(&error, STATUS_USAGE);

	const int exit_status = run_to_end(&runner, &settings.plan, &error) < 0
					? command_fail(&error, STATUS_INCOMPLETE)
					: print_result(&runner.supervisor.recorder, as_json, verbose);
	supervisor_clear(&runner.supervisor);
	plan_release_files(&settings.plan);
	store_close(runner.store);
	sd_event_source_unref(runner.timer);
	sd_event_unref(runner.loop);
	return exit_status;
}

int command_run(char *const *arguments)
{
	const struct command_line command_line = {
		.usage = "svmsoak run [--config FILE] [--KEY VALUE]... [--json|--verbose]",
		.summary = "Soak the devices once. Exit status: 0 pass, 1 fail, 2 usage or configuration error, 3 "
			   "incomplete.",
		.reach = RUN_OPTIONS,
		.arguments = arguments,
	};
	return command_run_plan(command_line);
}
