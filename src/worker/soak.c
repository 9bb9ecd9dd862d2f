#include "worker/soak.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "harness/callback_state.h"
#include "worker/channel.h"
#include "worker/control_thread.h"
#include "worker/host_trouble.h"
#include "worker/memory_setup.h"
#include "worker/replay.h"
#include "worker/thread_pool.h"
#include "worker/workload_selection.h"

static int find_target(struct soak *soak, struct activity *activity)
{
	target_list_find(&soak->targets, activity);
	const char *trouble = "the driver no longer lists it";
	for (size_t i = 0; i < soak->targets.count; i++) {
		const struct target *target = &soak->targets.targets[i];
		if (strcmp(target->device.id, soak->assignment.device_id) != 0)
			continue;
		trouble = target->device.unusable;
		soak->context.target = target;
	}
	if (!*trouble)
		return 0;
	const struct failure failure = failure_make("device.listed", "the device is gone: %s", trouble);
	stats_add_failure(&soak->stats, &failure);
	return -ENODEV;
}

/* The first chunks are tested before the other kernels compile. The rest come after, as those take memory too. */
static int run_workloads(struct soak *soak)
{
	const int r = memory_setup_plan(soak);
	if (r < 0)
		return r;
	const bool has_resident = !soak->assignment.replay || replay_needs_resident(soak);
	if ((has_resident && (workload_selection_prepare(soak, true) < 0 || memory_setup_first_chunks(soak) < 0)) ||
	    workload_selection_prepare(soak, false) < 0 || (has_resident && memory_setup_other_chunks(soak) < 0))
		return -EIO;
	if (soak->state.stopping)
		return 0;
	if (soak->assignment.replay)
		return replay_work(soak);
	workload_selection_schedule(soak);
	return thread_pool_run(soak);
}

static int test_device(struct soak *soak, struct activity *activity)
{
	soak->context.avoids_known_bugs =
		soak->assignment.plan.avoid_known_bugs && soak->context.target->has_known_bugs;
	if (soak->context.avoids_known_bugs)
		channel_send_sentence(
			MESSAGE_NOTE,
			"this driver has known bugs: threads take turns in clSVMAlloc and "
			"clSVMFree, and the faults of its "
			"queued frees, migrations and longest fills count as warnings; set avoid_known_bugs to "
			"false to test it without that");
	workload_selection_choose_kinds(soak);
	if (context_open(&soak->context, activity) < 0 || queues_open(&soak->queues, &soak->context, activity) < 0 ||
	    run_workloads(soak) == -EIO || memory_setup_verify_resident(soak) < 0)
		return -EIO;
	callback_state_audit(&soak->context);
	stats_note_vacuous_pairs(&soak->stats);
	stats_stop_clock(&soak->stats);
	stats_set_phase(&soak->stats, PHASE_RELEASING);
	if (memory_setup_release_resident(soak) < 0 || workload_selection_close_event_context(soak) < 0 ||
	    queues_close(&soak->queues) < 0)
		return -EIO;
	return context_close(&soak->context, activity);
}

static void keep_message(void *listener, const struct failure *failure)
{
	struct failure *lost = listener;
	TEXT_APPEND(lost->message, "%s", failure->message);
}

/* After a failed call, a fresh context tells a fault in one command from a device that is gone. */
static void probe_with_fresh_context(struct soak *soak, struct activity *activity)
{
	static struct queues queues;
	static struct context context;
	static struct failure lost;
	const struct failure *first = &soak->context.first_error;
	lost = failure_make("device.fresh_context", "after a failed call, a fresh context fails too: ");
	TEXT_COPY(lost.workload, first->workload);
	TEXT_COPY(lost.kind, first->kind);
	lost.round = first->round;
	context = (struct context){ .target = soak->context.target, .report = keep_message, .listener = &lost };

	activity_set_state(activity, ACTIVITY_BUSY);
	activity_enter_round(activity, lost.workload, lost.kind, lost.round.value);
	if (context_open(&context, activity) < 0 || queues_open(&queues, &context, activity) < 0 ||
	    kernel_send_table(&queues, KIB) < 0 || queues_wait(&queues) < 0)
		stats_add_failure(&soak->stats, &lost);
}

void soak_run(struct heartbeat *heartbeat, const struct assignment *assignment)
{
	/* Static, since other threads use it until the process ends. */
	static struct soak soak;
	struct activity *activity = &heartbeat->slots[0];
	soak.assignment = *assignment;
	soak.heartbeat = heartbeat;
	soak.state.plan = &soak.assignment.plan;
	soak.state.resident = &soak.resident;
	soak.context.report = host_trouble_report;
	soak.context.listener = &soak.stats;
	stats_init(&soak.stats);
	soak.stats.failed = soak.assignment.has_failed;
	soak.state.paused = soak.stats.held = soak.assignment.paused;

	if (control_thread_start((struct control_thread){ heartbeat, &soak.state, &soak.stats, &soak.schedule }) < 0) {
		channel_send(&(struct message){ MESSAGE_END, .end.clean = true });
		return;
	}

	device_state_rest(&soak.state, activity);
	int r = find_target(&soak, activity);
	if (r == 0)
		r = test_device(&soak, activity);
	if (r == -EIO)
		probe_with_fresh_context(&soak, activity);
	stats_flush(&soak.stats);
	const struct failure *first = &soak.context.first_error;
	channel_send(&(struct message){ MESSAGE_END, .end = { r == 0, first->workload, first->kind, NULL } });
	/* Threads may still be in the driver, which is no state to run its destructors in. */
	if (r < 0)
		_exit(EXIT_FAILURE);
}
