#include "worker/soak.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "model/json_util.h"
#include "model/options.h"
#include "worker/channel.h"
#include "worker/compiler_space.h"
#include "worker/crew.h"
#include "worker/lineup.h"
#include "worker/provision.h"
#include "worker/replay.h"
#include "workloads/notice.h"

enum {
	REPORT_INTERVAL_MSEC = 250,
	AUTO_THREADS = 4,
};

static void receive_order(struct order *order)
{
	json_auto_t *message = channel_receive(-1);
	struct error error;
	if (plan_from_json(&order->plan, json_object_get(message, "plan"), &error) < 0) {
		log_error("%s", error.message);
		_exit(EXIT_FAILURE);
	}
	order->plan.threads = order->plan.threads ? order->plan.threads : AUTO_THREADS;
	TEXT_COPY(order->device_id, member_text(message, "device"));
	order->host_share = member_count(message, "host_share_bytes");
	order->first_round = member_count(message, "first_round");
	order->has_failed = member_flag(message, "has_failed");
	order->paused = member_flag(message, "paused");
	order->replay = json_incref(json_object_get(message, "replay"));
	order->set_aside = json_incref(json_object_get(message, "set_aside"));
}

static bool threads_are_at_rest(const struct board *board)
{
	for (size_t i = 0; i < COUNT_OF(board->slots); i++)
		if (board->slots[i].state != ACTIVITY_IDLE)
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
			soak->ground.stopping = true;
		if (strcmp(type, "suspect") == 0 && ledger_read_clock(&soak->ledger) > 0)
			schedule_favour(&soak->schedule, member_text(message, "workload"),
					ledger_read_clock(&soak->ledger));
		if (strcmp(type, "pause") == 0 || strcmp(type, "resume") == 0)
			soak->ground.paused = strcmp(type, "pause") == 0;
		ledger_set_pause(&soak->ledger, soak->ground.paused, threads_are_at_rest(soak->board));
		ledger_flush(&soak->ledger);
	}
	return NULL;
}

static int find_target(struct soak *soak, struct activity *activity)
{
	target_list_find(&soak->targets, activity);
	const char *trouble = "the driver no longer lists it";
	for (size_t i = 0; i < soak->targets.count; i++) {
		const struct target *target = &soak->targets.targets[i];
		if (strcmp(target->device.id, soak->order.device_id) != 0)
			continue;
		trouble = target->device.unusable;
		soak->context.target = target;
	}
	if (!*trouble)
		return 0;
	const struct failure failure =
		failure_make(CLASS_DEVICE_LOST, "device.listed", "the device is gone: %s", trouble);
	ledger_add_failure(&soak->ledger, &failure);
	return -ENODEV;
}

/* The first plots are tested before the other kernels compile. The rest come after, as those take memory too. */
static int run_workloads(struct soak *soak)
{
	const int r = provision_plan(soak);
	if (r < 0)
		return r;
	const bool has_field = !soak->order.replay || replay_needs_field(soak);
	if ((has_field && (lineup_prepare(soak, true) < 0 || provision_first_plots(soak) < 0)) ||
	    lineup_prepare(soak, false) < 0 || (has_field && provision_other_plots(soak) < 0))
		return -EIO;
	if (soak->ground.stopping)
		return 0;
	if (soak->order.replay)
		return replay_work(soak);
	lineup_schedule(soak);
	return crew_work(soak);
}

static int test_device(struct soak *soak, struct activity *activity)
{
	soak->context.avoids_known_bugs = soak->order.plan.avoid_known_bugs && soak->context.target->has_known_bugs;
	if (soak->context.avoids_known_bugs)
		channel_send_sentence(
			"note", "this driver has known bugs: threads take turns in clSVMAlloc and "
				"clSVMFree, and the faults of its "
				"queued frees, migrations and longest fills count as warnings; set avoid_known_bugs to "
				"false to test it without that");
	lineup_choose_kinds(soak);
	if (context_open(&soak->context, activity) < 0 || lane_open(&soak->lane, &soak->context, activity) < 0 ||
	    run_workloads(soak) == -EIO || provision_verify_field(soak) < 0)
		return -EIO;
	notices_audit(&soak->context);
	ledger_note_vacuous_pairs(&soak->ledger);
	ledger_stop_clock(&soak->ledger);
	ledger_set_phase(&soak->ledger, "releasing");
	if (provision_release_field(soak) < 0 || lineup_close_annex(soak) < 0 || lane_close(&soak->lane) < 0)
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
	static struct lane lane;
	static struct context context;
	static struct failure lost;
	lost = soak->context.first_error;
	lost.category = CLASS_DEVICE_LOST;
	TEXT_COPY(lost.check, "device.fresh_context");
	TEXT_COPY(lost.message, "after a failed call, a fresh context fails too: ");
	context = (struct context){ .target = soak->context.target, .report = keep_message, .listener = &lost };

	activity_set_state(activity, ACTIVITY_BUSY);
	activity_enter_round(activity, lost.workload, lost.kind, lost.round.value);
	if (context_open(&context, activity) < 0 || lane_open(&lane, &context, activity) < 0 ||
	    kernel_send_table(&lane, KIB) < 0 || lane_wait(&lane) < 0)
		ledger_add_failure(&soak->ledger, &lost);
}

static void report_unless_disk_is_full(void *ledger, const struct failure *failure)
{
	const bool is_of_compiler = strcmp(failure->check, "clBuildProgram") == 0;
	const char *folder = is_of_compiler ? compiler_full_folder() : NULL;
	if (folder)
		channel_send_sentence("shortfall", "a kernel could not be built, and the disk of %s is full", folder);
	else
		ledger_add_failure(ledger, failure);
}

void soak_run(struct board *board)
{
	/* Static, since other threads use it until the process ends. */
	static struct soak soak;
	struct activity *activity = &board->slots[0];
	receive_order(&soak.order);
	soak.board = board;
	soak.ground.plan = &soak.order.plan;
	soak.ground.field = &soak.field;
	soak.context.report = report_unless_disk_is_full;
	soak.context.listener = &soak.ledger;
	ledger_init(&soak.ledger);
	soak.ledger.failed = soak.order.has_failed;
	soak.ground.paused = soak.ledger.held = soak.order.paused;

	pthread_t courier;
	if (pthread_create(&courier, NULL, keep_in_touch, &soak) != 0) {
		channel_send_sentence("shortfall", "the host would not start a thread");
		channel_send("end", json_pack("{sb}", "clean", true));
		return;
	}
	pthread_detach(courier);

	ground_rest(&soak.ground, activity);
	int r = find_target(&soak, activity);
	if (r == 0)
		r = test_device(&soak, activity);
	if (r == -EIO)
		probe_with_fresh_context(&soak, activity);
	ledger_flush(&soak.ledger);
	channel_send("end", json_pack("{sbssss}", "clean", r == 0, "workload", soak.context.first_error.workload,
				      "kind", soak.context.first_error.kind));
	/* Threads may still be in the driver, which is no state to run its destructors in. */
	if (r < 0)
		_exit(EXIT_FAILURE);
}
