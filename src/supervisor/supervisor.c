#include "supervisor/supervisor.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/utsname.h>

#include "base/heap.h"
#include "base/text.h"
#include "model/json_util.h"
#include "model/verdict.h"
#include "supervisor/selection.h"
#include "supervisor/tender.h"

static void end_run(struct supervisor *supervisor)
{
	recorder_end(&supervisor->recorder);
	supervisor->changed(supervisor->owner);
}

static void on_tender_changed(void *owner)
{
	struct supervisor *supervisor = owner;
	const struct run *run = supervisor->recorder.run;
	if (run->plan.stop_on_failure && verdict_of_run(run, NULL) == VERDICT_FAIL)
		supervisor->stopping = true;

	bool all_done = true;
	for (size_t i = 0; i < run->device_count; i++) {
		if (supervisor->stopping)
			tender_stop(&supervisor->tenders[i]);
		all_done &= supervisor->tenders[i].done;
	}
	if (all_done)
		end_run(supervisor);
}

static void start_tenders(struct supervisor *supervisor)
{
	struct run *run = supervisor->recorder.run;
	selection_apply(run, supervisor->listing.answer);
	supervisor->tenders = heap_zeroed(run->device_count, sizeof *supervisor->tenders);
	for (size_t i = 0; i < run->device_count; i++) {
		supervisor->tenders[i] = (struct tender){
			.recorder = &supervisor->recorder,
			.device = &run->devices[i],
			.host_share =
				member_count(supervisor->listing.answer, "host_available_bytes") / run->device_count,
			.changed = on_tender_changed,
			.owner = supervisor,
		};
		tender_start(&supervisor->tenders[i]);
	}
}

static void on_listed(void *owner)
{
	struct supervisor *supervisor = owner;
	if (supervisor_is_running(supervisor)) {
		struct failure failure = supervisor->listing.failure;
		TEXT_FORMAT(failure.message, "while listing the devices, %s", supervisor->listing.failure.message);
		if (supervisor->listing.answer)
			start_tenders(supervisor);
		else
			recorder_failure(&supervisor->recorder, NULL, &failure);
		on_tender_changed(supervisor);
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
	free(supervisor->tenders);
	supervisor->tenders = NULL;
	supervisor->stopping = false;
}

void supervisor_clear(struct supervisor *supervisor)
{
	question_clear(&supervisor->listing);
	forget_run(supervisor);
}

int supervisor_list_devices(struct supervisor *supervisor, uint64_t timeout_usec, struct error *error)
{
	return question_ask(&supervisor->listing, supervisor->recorder.loop, "devices", timeout_usec, error);
}

int supervisor_start_run(struct supervisor *supervisor, const struct plan *plan, struct error *error)
{
	struct seed seed = { .fixed = true, .value = plan->seed.value };
	struct utsname host;
	if (uname(&host) < 0 || (!plan->seed.fixed && getentropy(&seed.value, sizeof seed.value) < 0))
		return error_set(error, -EIO, "cannot get the host's name and a random seed: %m");

	int r = supervisor_list_devices(supervisor, plan->hang_timeout_usec, error);
	if (r < 0)
		return r;

	forget_run(supervisor);
	struct run *run = run_new(plan);
	run->plan.seed = seed;
	TEXT_COPY(run->host_name, host.nodename);
	TEXT_COPY(run->host_kernel, host.release);
	r = recorder_begin(&supervisor->recorder, run, error);
	if (r < 0)
		question_withdraw(&supervisor->listing);
	return r;
}

void supervisor_stop_run(struct supervisor *supervisor)
{
	if (!supervisor_is_running(supervisor))
		return;
	supervisor->stopping = true;
	if (supervisor->listing.child) {
		question_withdraw(&supervisor->listing);
		recorder_shortfall(&supervisor->recorder, NULL,
				   "the run was stopped while the devices were being listed");
	}
	on_tender_changed(supervisor);
}
