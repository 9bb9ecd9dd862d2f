#include "worker/background_load.h"

#include <errno.h>

#include "base/clock.h"
#include "harness/background_kernel.h"
#include "model/run.h"
#include "worker/channel.h"
#include "worker/crash_marker.h"
#include "worker/workload_selection.h"

/* Apart, each wait of a workload lasts up to one kernel. Beside a sweep, a longer one waits less for its place. */
static const uint64_t kernel_usec[] = { [BACKGROUND_APART] = MSEC, [BACKGROUND_BESIDE] = 4 * MSEC };

#define REST_POLL_INTERVAL MSEC

enum {
	BACKGROUND_SLOT = SLOT_COUNT - 1
};

/* After a stop the supervisor sends no more pauses, so only a run that ends by itself stays hot while it frees. */
static bool must_end(const struct background_load *load)
{
	const struct worker *worker = load->worker;
	return load->must_end || worker->context.broken || (worker->state.stopping && !worker->is_schedule_over);
}

static struct round begin_round(struct worker *worker, struct queues *queues, uint64_t number)
{
	struct round round = { &worker->state, queues, BACKGROUND_WORKLOAD, &plain_buffer, .number = number };
	round_begin(&round);
	return round;
}

static void run_kernel(struct background_load *load, enum background_mode mode, uint64_t number)
{
	struct round round = begin_round(load->worker, &load->queues[mode], number);
	struct operation_launch launch;
	int r = background_kernel_start(&round, kernel_usec[mode], &launch);
	if (r == 0)
		r = background_kernel_finish(&round, &launch);
	round.tally.rounds = 1;
	if (r == 0)
		stats_add_background_round(&load->worker->stats, &round);
	round_end(&round);
}

static void *keep_hot(void *argument)
{
	struct background_load *load = argument;
	struct worker *worker = load->worker;
	struct activity *activity = &worker->heartbeat->slots[BACKGROUND_SLOT];
	crash_marker_enter_thread(activity);

	struct progress_watch watch = { 0 };
	for (uint64_t number = worker->assignment.first_round; !must_end(load);) {
		const enum background_mode mode = load->schedule->background;
		const bool rests = worker_is_stuck(worker, worker->assignment.plan.threads + 1, &watch) ||
				   worker->state.paused || mode == BACKGROUND_RESTS;
		/* Not activity_set_state(), since resting is no progress. */
		activity->state = rests ? ACTIVITY_IDLE : ACTIVITY_BUSY;
		if (rests)
			clock_sleep(REST_POLL_INTERVAL);
		else
			run_kernel(load, mode, number++);
	}
	activity_set_state(activity, ACTIVITY_IDLE);
	return NULL;
}

/* On the main thread, which then hands the queues over. */
static int prepare(struct worker *worker, struct context *context, struct queues *queues)
{
	if (queues_open(queues, context, worker->queues.activity) < 0)
		return -EIO;
	struct round round = begin_round(worker, queues, worker->assignment.first_round);
	const int r = background_kernel_prepare(&round);
	round_end(&round);
	queues->activity = &worker->heartbeat->slots[BACKGROUND_SLOT];
	return r == -EIO ? r : 0;
}

int background_load_start(struct background_load *load, struct worker *worker, const struct schedule *schedule)
{
	if (!plan_has_background_load(&worker->assignment.plan, &worker->context.target->device) ||
	    worker->assignment.replay || workload_selection_is_set_aside(worker, BACKGROUND_WORKLOAD, BACKGROUND_KIND))
		return 0;
	load->worker = worker;
	load->schedule = schedule;
	load->own_context = worker_extra_context(worker);
	if (context_open(&load->own_context, worker->queues.activity) < 0 ||
	    prepare(worker, &load->own_context, &load->queues[BACKGROUND_APART]) < 0 ||
	    prepare(worker, &worker->context, &load->queues[BACKGROUND_BESIDE]) < 0)
		return -EIO;
	load->is_started = pthread_create(&load->thread, NULL, keep_hot, load) == 0;
	if (!load->is_started)
		channel_send_sentence(MESSAGE_HOST_TROUBLE,
				      "the host would not start a thread for the background load");
	return 0;
}

int background_load_stop(struct background_load *load)
{
	if (!load->is_started)
		return 0;
	struct activity *activity = load->worker->queues.activity;
	load->must_end = true;
	activity_set_state(activity, ACTIVITY_IDLE);
	pthread_join(load->thread, NULL);
	activity_set_state(activity, ACTIVITY_BUSY);
	for (size_t i = 0; i < COUNT_OF(load->queues); i++) {
		load->queues[i].activity = activity;
		if (load->worker->context.broken || queues_close(&load->queues[i]) < 0)
			return -EIO;
	}
	return context_close(&load->own_context, activity);
}
