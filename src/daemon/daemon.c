#include "daemon/daemon.h"

#include <errno.h>
#include <inttypes.h>

#include "base/json_util.h"
#include "base/log.h"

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
	return 0;
}

int daemon_start_work(struct daemon *daemon, struct error *error)
{
	if (daemon->settings.autostart && !daemon->autostart_held)
		return daemon_start_run(daemon, &daemon->settings.plan, error);
	return list_devices(daemon, error);
}

/* Autostart is held for as long as the newest run is one that the machine crashed in too often. */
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

int daemon_resume_or_start(struct daemon *daemon, struct error *error)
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
