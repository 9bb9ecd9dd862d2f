#include "worker/soak.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/json_util.h"
#include "base/log.h"
#include "base/text.h"
#include "config/options.h"
#include "harness/callback_state.h"
#include "worker/channel.h"
#include "worker/compiler_space.h"
#include "worker/memory_setup.h"
#include "worker/replay.h"
#include "worker/thread_pool.h"
#include "worker/workload_selection.h"

enum {
	REPORT_INTERVAL_MSEC = 250,
	AUTO_THREADS = 4,
};

static void receive_assignment(struct assignment *assignment)
{
	json_auto_t *message = channel_receive(-1);
	struct error error;
	if (plan_from_json(&assignment->plan, json_object_get(message, "plan"), &error) < 0) {
		log_error("%s", error.message);
		_exit(EXIT_FAILURE);
	}
	assignment->plan.threads = assignment->plan.threads ? assignment->plan.threads : AUTO_THREADS;
	TEXT_COPY(assignment->device_id, member_text(message, "device"));
	assignment->host_share = member_count(message, "host_share_bytes");
	assignment->first_round = member_count(message, "first_round");
	assignment->has_failed = member_flag(message, "has_failed");
	assignment->paused = member_flag(message, "paused");
	assignment->replay = json_incref(json_object_get(message, "replay"));
	assignment->set_aside = json_incref(json_object_get(message, "set_aside"));
}

static bool threads_are_at_rest(const struct heartbeat *heartbeat)
{
	for (size_t i = 0; i < COUNT_OF(heartbeat->slots); i++)
		if (heartbeat->slots[i].state != ACTIVITY_IDLE)
			return false;
	return true;
}

/* This thread never enters the driver, so counters keep flowing and a stop is heard whatever the others do. */
static void *keep_in_touch(void *argument)
{
	struct soak *soak = argument;
	for (;;) {
		json_auto_t *message = channel_receive(REPORT_INTERVAL_MSEC);
		const char *type = member_text(message, "type");
		if (strcmp(type, "stop") == 0)
			soak->state.stopping = true;
		if (strcmp(type, "suspect") == 0 && stats_read_clock(&soak->stats) > 0)
			schedule_favour(&soak->schedule, member_text(message, "workload"),
					stats_read_clock(&soak->stats));
		if (strcmp(type, "pause") == 0 || strcmp(type, "resume") == 0)
			soak->state.paused = strcmp(type, "pause") == 0;
		stats_set_pause(&soak->stats, soak->state.paused, threads_are_at_rest(soak->heartbeat));
		stats_flush(&soak->stats);
	}
	return NULL;
}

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
			"note", "this driver has known bugs: threads take turns in clSVMAlloc and "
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
	stats_set_phase(&soak->stats, "releasing");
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

static void report_unless_disk_is_full(void *stats, const struct failure *failure)
{
	const bool is_of_compiler = strcmp(failure->check, "clBuildProgram") == 0;
	const char *folder = is_of_compiler ? compiler_full_folder() : NULL;
	if (folder)
		channel_send_sentence("shortfall", "a kernel could not be built, and the disk of %s is full", folder);
	else
		stats_add_failure(stats, failure);
}

void soak_run(struct heartbeat *heartbeat)
{
	/* Static, since other threads use it until the process ends. */
	static struct soak soak;
	struct activity *activity = &heartbeat->slots[0];
	receive_assignment(&soak.assignment);
	soak.heartbeat = heartbeat;
	soak.state.plan = &soak.assignment.plan;
	soak.state.resident = &soak.resident;
	soak.context.report = report_unless_disk_is_full;
	soak.context.listener = &soak.stats;
	stats_init(&soak.stats);
	soak.stats.failed = soak.assignment.has_failed;
	soak.state.paused = soak.stats.held = soak.assignment.paused;

	pthread_t courier;
	if (pthread_create(&courier, NULL, keep_in_touch, &soak) != 0) {
		channel_send_sentence("shortfall", "the host would not start a thread");
		channel_send("end", json_pack("{sb}", "clean", true));
		return;
	}
	pthread_detach(courier);

	device_state_rest(&soak.state, activity);
	int r = find_target(&soak, activity);
	if (r == 0)
		r = test_device(&soak, activity);
	if (r == -EIO)
		probe_with_fresh_context(&soak, activity);
	stats_flush(&soak.stats);
	channel_send("end", json_pack("{sbssss}", "clean", r == 0, "workload", soak.context.first_error.workload,
				      "kind", soak.context.first_error.kind));
	/* Threads may still be in the driver, which is no state to run its destructors in. */
	if (r < 0)
		_exit(EXIT_FAILURE);
}
