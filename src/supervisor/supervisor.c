#include "supervisor/supervisor.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/json_util.h"
#include "base/log.h"
#include "base/text.h"
#include "model/known_issues.h"
#include "model/limits.h"
#include "model/verdict.h"
#include "supervisor/device_selection.h"
#include "supervisor/device_supervisor.h"
#include "supervisor/recovery.h"

#define LISTING_INTERVAL (2 * SECOND)

static void hold_to_limits(struct recorder *recorder, struct run_device *device)
{
	struct failure records[FIGURE_COUNT];
	const size_t count = limits_judge(&recorder->run->plan, device, records);
	for (size_t i = 0; i < count; i++)
		recorder_failure(recorder, device, &records[i]);
}

static void end_run(struct supervisor *supervisor)
{
	struct run *run = supervisor->recorder.run;
	for (size_t i = 0; i < run->device_count && !run->is_check; i++)
		hold_to_limits(&supervisor->recorder, &run->devices[i]);
	recorder_end(&supervisor->recorder);
	supervisor->changed(supervisor->owner);
}

static void on_device_supervisor_changed(void *owner)
{
	struct supervisor *supervisor = owner;
	struct run *run = supervisor->recorder.run;
	if (run->plan.stop_on_failure && verdict_of_run(run, NULL) == VERDICT_FAIL)
		run->stopping = true;

	bool all_done = true;
	for (size_t i = 0; i < supervisor->device_supervisor_count; i++) {
		if (run->stopping)
			device_supervisor_stop(&supervisor->device_supervisors[i]);
		else if (supervisor->suspending)
			device_supervisor_suspend(&supervisor->device_supervisors[i]);
	}
	for (size_t i = 0; i < supervisor->device_supervisor_count; i++) {
		device_supervisor_advance(&supervisor->device_supervisors[i]);
		all_done &= supervisor->device_supervisors[i].done;
	}
	if (all_done && supervisor->suspending && !run->stopping) {
		run->suspended = true;
		recorder_save(&supervisor->recorder);
		supervisor->changed(supervisor->owner);
	} else if (all_done) {
		end_run(supervisor);
	}
}

static void start_device_supervisors(struct supervisor *supervisor)
{
	struct run *run = supervisor->recorder.run;
	const json_t *inventory = supervisor->listing.answer;
	if (run->device_count == 0) {
		device_selection_apply(run, inventory);
		for (size_t i = 0; i < run->device_count; i++)
			known_issues_skip_pairs(&run->plan, &run->devices[i]);
		health_report_missing_cards(&supervisor->recorder, inventory);
	} else {
		recovery_compare_devices(&supervisor->recorder, inventory);
	}
	recorder_save(&supervisor->recorder);

	supervisor->device_supervisors = heap_zeroed(run->device_count, sizeof *supervisor->device_supervisors);
	supervisor->device_supervisor_count = run->device_count;
	for (size_t i = 0; i < run->device_count; i++) {
		supervisor->device_supervisors[i] = (struct device_supervisor){
			.recorder = &supervisor->recorder,
			.device = &run->devices[i],
			.host_share = member_count(inventory, "host_available_bytes") / run->device_count,
			.changed = on_device_supervisor_changed,
			.owner = supervisor,
			.link = { &supervisor->device_supervisors[(i + 1) % run->device_count].link, &run->devices[i],
				  &supervisor->device_supervisors[i].monitor, PEER_ABSENT },
		};
	}
	for (size_t i = 0; i < run->device_count; i++)
		device_supervisor_start(&supervisor->device_supervisors[i], inventory);
}

static void begin_listing(struct supervisor *supervisor);

static int on_time_to_list_again(sd_event_source *source, uint64_t now, void *supervisor)
{
	begin_listing(supervisor);
	return 0;
}

/* After a reboot the daemon may be up before the driver. */
static bool waits_for_devices(struct supervisor *supervisor)
{
	const bool waits = supervisor->listing.answer && clock_usec() < supervisor->listing_deadline &&
			   recovery_misses_a_device(supervisor->recorder.run, supervisor->listing.answer);
	if (waits && !supervisor->next_listing)
		log_info("waiting for a device of the run that is not listed yet");
	if (waits)
		loop_after(supervisor->recorder.loop, &supervisor->next_listing, LISTING_INTERVAL,
			   on_time_to_list_again, supervisor);
	else
		supervisor->next_listing = sd_event_source_disable_unref(supervisor->next_listing);
	return waits;
}

/* Returns whether a listing was under way. */
static bool withdraw_listing(struct supervisor *supervisor)
{
	const bool was_listing = supervisor->listing.child || supervisor->next_listing;
	worker_query_withdraw(&supervisor->listing);
	supervisor->next_listing = sd_event_source_disable_unref(supervisor->next_listing);
	return was_listing;
}

static void on_listed(void *owner)
{
	struct supervisor *supervisor = owner;
	if (supervisor_is_running(supervisor) && !waits_for_devices(supervisor)) {
		struct failure failure = supervisor->listing.failure;
		TEXT_FORMAT(failure.message, "while listing the devices, %s", supervisor->listing.failure.message);
		if (supervisor->listing.answer)
			start_device_supervisors(supervisor);
		else if (supervisor->listing.is_host_trouble)
			recorder_incomplete_action(&supervisor->recorder, NULL, ACTION_FIX_HOST, "%s", failure.message);
		else
			recorder_failure(&supervisor->recorder, NULL, &failure);
		on_device_supervisor_changed(supervisor);
		if (!supervisor_is_running(supervisor))
			return;
	}
	supervisor->changed(supervisor->owner);
}

void supervisor_init(struct supervisor *supervisor, sd_event *loop, struct store *store, void (*changed)(void *owner),
		     void *owner)
{
	*supervisor = (struct supervisor){
		.recorder = { .loop = loop, .store = store },
		.listing = { .settled = on_listed, .owner = supervisor },
		.changed = changed,
		.owner = owner,
	};
}

static void forget_run(struct supervisor *supervisor)
{
	recorder_clear(&supervisor->recorder);
	free(supervisor->device_supervisors);
	supervisor->device_supervisors = NULL;
	supervisor->device_supervisor_count = 0;
}

void supervisor_clear(struct supervisor *supervisor)
{
	withdraw_listing(supervisor);
	worker_query_clear(&supervisor->listing);
	forget_run(supervisor);
}

int supervisor_list_devices(struct supervisor *supervisor, uint64_t timeout_usec, struct error *error)
{
	return worker_query_ask(&supervisor->listing, supervisor->recorder.loop, "devices", timeout_usec, error);
}

/* The run is stored before this, so that a driver which crashes the machine as it loads is noticed too. */
static void begin_listing(struct supervisor *supervisor)
{
	struct error error;
	if (supervisor_list_devices(supervisor, supervisor->recorder.run->plan.hang_timeout_usec, &error) == 0)
		return;
	withdraw_listing(supervisor);
	recorder_incomplete_action(&supervisor->recorder, NULL, ACTION_FIX_HOST, "%s", error.message);
	end_run(supervisor);
}

int supervisor_start_run(struct supervisor *supervisor, const struct plan *plan, struct error *error)
{
	struct seed seed = { .fixed = true, .value = plan->seed.value };
	struct utsname host;
	if (uname(&host) < 0 || (!plan->seed.fixed && getentropy(&seed.value, sizeof seed.value) < 0))
		return error_set(error, -EIO, "cannot get the host's name and a random seed: %m");

	struct recorder *recorder = &supervisor->recorder;
	if (recorder->run && recorder_is_failing(recorder) && recorder_save(recorder) < 0)
		return error_set(error, -EIO, "the run before has yet to be stored: %s", recorder->store_error.message);

	forget_run(supervisor);
	struct run *run = run_new(plan);
	run->plan.seed = seed;
	run->is_check = supervisor->checks_only;
	TEXT_COPY(run->host_name, host.nodename);
	TEXT_COPY(run->host_kernel, host.release);
	TEXT_COPY(run->boot_id, recovery_boot_id().text);
	const int r = recorder_begin(recorder, run, error);
	if (r == 0)
		begin_listing(supervisor);
	return r;
}

int supervisor_resume_run(struct supervisor *supervisor, struct error *error)
{
	const int r = recovery_resume(&supervisor->recorder, error);
	if (r < 0 || !supervisor->recorder.run)
		return r;
	supervisor->listing_deadline = clock_usec() + supervisor->recorder.run->plan.hang_timeout_usec;
	if (supervisor->recorder.run->stopping)
		end_run(supervisor);
	else
		begin_listing(supervisor);
	return 1;
}

void supervisor_stop_run(struct supervisor *supervisor)
{
	if (!supervisor_is_running(supervisor) || supervisor->recorder.run->stopping)
		return;
	supervisor->recorder.run->stopping = true;
	if (withdraw_listing(supervisor))
		recorder_incomplete(&supervisor->recorder, NULL,
				    "the run was stopped while the devices were being listed");
	recorder_save(&supervisor->recorder);
	on_device_supervisor_changed(supervisor);
}

void supervisor_suspend_run(struct supervisor *supervisor)
{
	if (!supervisor_is_running(supervisor))
		return;
	supervisor->suspending = true;
	withdraw_listing(supervisor);
	/* The final verification loads a paused device too, so a machine crash from here on counts against it. */
	struct run *run = supervisor->recorder.run;
	for (size_t i = 0; i < run->device_count; i++)
		if (run->devices[i].phase == PHASE_PAUSED)
			run->devices[i].phase = PHASE_RELEASING;
	recorder_save(&supervisor->recorder);
	on_device_supervisor_changed(supervisor);
}

void supervisor_set_paused(struct supervisor *supervisor, bool paused)
{
	if (!supervisor_is_running(supervisor) || supervisor->recorder.run->paused == paused)
		return;
	supervisor->recorder.run->paused = paused;
	recorder_save(&supervisor->recorder);
	for (size_t i = 0; i < supervisor->device_supervisor_count; i++)
		device_supervisor_update_pause(&supervisor->device_supervisors[i]);
}
