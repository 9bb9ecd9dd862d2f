#include "worker/soak.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "harness/callback_state.h"
#include "opencl/quirk_probes.h"
#include "opencl/target_list.h"
#include "worker/background_load.h"
#include "worker/channel.h"
#include "worker/control_thread.h"
#include "worker/group_setup.h"
#include "worker/memory_setup.h"
#include "worker/replay.h"
#include "worker/thread_pool.h"
#include "worker/workload_selection.h"

#define MIN_DURATION_TO_COMPILE_IN (30 * SECOND)

/* Static, since other threads use them until the process ends. */
static struct memory_setup memory;
static struct schedule schedule;
static struct thread_pool thread_pool;
static struct background_load background;

static int find_target(struct worker *worker, struct activity *activity)
{
	static struct target_list list;
	target_list_find(&list, activity);
	const char *trouble = "the driver no longer lists it";
	for (size_t i = 0; i < list.count; i++) {
		const struct target *target = &list.targets[i];
		if (strcmp(target->device.id, worker->assignment.device_id) != 0)
			continue;
		trouble = target->device.unusable;
		worker->context.target = target;
	}
	if (!*trouble) {
		group_setup_find_peers(worker, &list);
		return 0;
	}
	const struct failure failure = failure_make("device.listed", "the device is gone: %s", trouble);
	stats_add_failure(&worker->stats, &failure);
	return -ENODEV;
}

/* The threads sweep meanwhile. Compiling and SVM take host memory, which the supervisor must not take for a leak. */
static int finish_setup(struct worker *worker, bool compiles, uint64_t lendable)
{
	worker->stats.resident_is_growing = true;
	if (compiles && workload_selection_prepare(worker, false, lendable) < 0)
		return -EIO;
	if (memory_setup_move_to_svm(&memory, &schedule) < 0)
		return -EIO;
	worker->stats.resident_is_growing = false;
	schedule_end_setup(&schedule, stats_read_clock(&worker->stats));
	return 0;
}

/*
 * The first chunks are tested before the other kernels compile. The rest come after, as those take memory too, unless
 * the card has room to spare and the run is long enough to compile them in.
 */
static int run_workloads(struct worker *worker)
{
	const int r = memory_setup_plan(&memory, worker);
	if (r < 0)
		return r;
	const bool has_resident = workload_selection_needs_resident(worker);
	const uint64_t lendable = memory.budget.total - memory.budget.pool;
	if ((has_resident &&
	     (workload_selection_prepare(worker, true, lendable) < 0 || memory_setup_first_chunks(&memory) < 0)) ||
	    workload_selection_try_kinds(worker) < 0)
		return -EIO;

	/* A plan of heavy workloads alone asks for their rates, so they share neither the card nor their time. */
	const bool has_background = background.started > 0 && workload_selection_has_light(worker);
	const bool starts_early = has_background && memory.resident.count > 0;
	const uint64_t duration = worker->assignment.plan.duration_usec;
	const bool compiles_late = starts_early && memory_setup_leaves_room(&memory) &&
				   (!duration || duration >= MIN_DURATION_TO_COMPILE_IN);
	if ((!compiles_late && workload_selection_prepare(worker, false, lendable) < 0) ||
	    (has_resident && memory_setup_other_chunks(&memory, starts_early || replay_needs_stand_ins(worker)) < 0))
		return -EIO;
	if (worker->state.stopping)
		return 0;
	if (worker->assignment.replay)
		return replay_run(worker);

	workload_selection_schedule(worker, &schedule);
	schedule.has_background = has_background;
	schedule.is_in_setup = starts_early;
	thread_pool_start(&thread_pool, worker, &schedule);
	return starts_early && finish_setup(worker, compiles_late, lendable) < 0 ? -EIO
										 : thread_pool_wait(&thread_pool);
}

static int probe_quirks(struct worker *worker)
{
	char note[SENTENCE_SIZE];
	const int r = quirk_probes_run(&worker->queues, note);
	if (*note)
		channel_send_sentence(MESSAGE_NOTE, "%s", note);
	return r;
}

static int test_device(struct worker *worker, struct activity *activity)
{
	worker->context.avoids_known_bugs = worker->assignment.plan.avoid_known_bugs;
	workload_selection_choose_kinds(worker);
	if (context_open(&worker->context, activity, false) < 0 ||
	    queues_open(&worker->queues, &worker->context, activity) < 0 || probe_quirks(worker) < 0 ||
	    background_load_start(&background, worker, &schedule) < 0 || run_workloads(worker) == -EIO ||
	    memory_setup_verify_resident(&memory) < 0)
		return -EIO;
	callback_state_audit(&worker->context);
	stats_note_vacuous_pairs(&worker->stats);
	stats_stop_clock(&worker->stats);
	stats_set_phase(&worker->stats, PHASE_RELEASING);
	if (memory_setup_release_resident(&memory) < 0 || background_load_stop(&background) < 0 ||
	    group_setup_close(worker) < 0 || workload_selection_close_event_context(worker) < 0 ||
	    queues_close(&worker->queues) < 0)
		return -EIO;
	return context_close(&worker->context, activity);
}

static void keep_message(void *listener, const struct failure *failure)
{
	struct failure *lost = listener;
	TEXT_APPEND(lost->message, "%s", failure->message);
}

/* After a failed call, a fresh context tells a fault in one command from a device that is gone. */
static void probe_with_fresh_context(struct worker *worker, struct activity *activity)
{
	static struct queues queues;
	static struct context context;
	static struct failure lost;
	const struct failure *first = &worker->context.first_error;
	lost = failure_make("device.fresh_context", "after a failed call, a fresh context fails too: ");
	TEXT_COPY(lost.workload, first->workload);
	TEXT_COPY(lost.kind, first->kind);
	lost.round = first->round;
	context = (struct context){ .target = worker->context.target, .report = keep_message, .listener = &lost };

	activity_set_state(activity, ACTIVITY_BUSY);
	activity_enter_round(activity, lost.workload, lost.kind, lost.round.value);
	const int r = context_open(&context, activity, worker->allows_one_context);
	if (r != -EBUSY && (r < 0 || queues_open(&queues, &context, activity) < 0 ||
			    kernel_send_table(&queues, KIB) < 0 || queues_wait(&queues) < 0))
		stats_add_failure(&worker->stats, &lost);
}

void soak_run(struct heartbeat *heartbeat, const struct assignment *assignment)
{
	static struct worker worker;
	struct activity *activity = &heartbeat->slots[0];
	worker.assignment = *assignment;
	worker.heartbeat = heartbeat;
	worker.state.plan = &worker.assignment.plan;
	worker.context.report = stats_add_failure;
	worker.context.listener = &worker.stats;
	stats_init(&worker.stats);
	worker.stats.failed = worker.assignment.has_failed;
	worker.state.paused = worker.stats.paused = worker.assignment.paused;

	if (control_thread_start((struct control_thread){ heartbeat, &worker.state, &worker.stats, &schedule }) < 0) {
		channel_send(&(struct message){ MESSAGE_END, .end.clean = true });
		return;
	}

	device_state_rest(&worker.state, activity);
	replay_begin(&worker);
	int r = find_target(&worker, activity);
	if (r == 0)
		r = test_device(&worker, activity);
	if (r == -EIO)
		probe_with_fresh_context(&worker, activity);
	stats_flush(&worker.stats);
	const struct failure *first = &worker.context.first_error;
	channel_send(&(struct message){ MESSAGE_END, .end = { r == 0, first->workload, first->kind, NULL } });
	/* Threads may still be in the driver, which is no state to run its destructors in. */
	if (r < 0)
		_exit(EXIT_FAILURE);
}
