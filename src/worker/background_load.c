#include "worker/background_load.h"

#include <errno.h>

#include "base/clock.h"
#include "harness/background_kernel.h"
#include "model/run.h"
#include "worker/channel.h"
#include "worker/crash_marker.h"
#include "worker/workload_selection.h"

/* A free waits for the kernels in its context, so those are short. Elsewhere, long ones have fewer gaps. */
#define SHORT_KERNEL MSEC
#define LONG_KERNEL (10 * MSEC)
#define REST_POLL_INTERVAL MSEC /* the card cools for as long as the load is late for a turn */
#define PAUSE_POLL_INTERVAL (50 * MSEC)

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

static void run_kernel(struct background_thread *self, uint64_t usec, uint64_t number)
{
	struct round round = begin_round(self->load->worker, &self->queues, number);
	struct operation_launch launch;
	int r = background_kernel_start(&round, usec, &launch);
	if (r == 0)
		r = background_kernel_finish(&round, &launch);
	round.tally.rounds = 1;
	if (r == 0)
		stats_add_background_round(&self->load->worker->stats, &round);
	round_end(&round);
}

/* 0 if the thread is to rest. */
static uint64_t choose_kernel_usec(const struct background_thread *self, struct progress_watch *watch)
{
	const struct worker *worker = self->load->worker;
	const enum background_mode mode = self->load->schedule->background;
	if (worker_is_stuck(worker, worker->assignment.plan.threads + 1, watch) || worker->state.paused ||
	    mode == BACKGROUND_RESTS)
		return 0;
	if (self->queues.context == &worker->context)
		return mode == BACKGROUND_BESIDE_SWEEP ? LONG_KERNEL : SHORT_KERNEL;
	return mode == BACKGROUND_BESIDE_SWEEP ? 0 : LONG_KERNEL;
}

static void *keep_hot(void *argument)
{
	struct background_thread *self = argument;
	struct activity *activity = self->queues.activity;
	crash_marker_enter_thread(activity);
	struct progress_watch watch = { 0 };
	for (uint64_t number = self->load->worker->assignment.first_round; !must_end(self->load);) {
		const uint64_t usec = choose_kernel_usec(self, &watch);
		/* Not activity_set_state(), since resting is no progress. */
		activity->state = usec ? ACTIVITY_BUSY : ACTIVITY_IDLE;
		if (usec)
			run_kernel(self, usec, number++);
		else
			clock_sleep(self->load->worker->state.paused ? PAUSE_POLL_INTERVAL : REST_POLL_INTERVAL);
	}
	activity_set_state(activity, ACTIVITY_IDLE);
	return NULL;
}

/* The main thread builds the kernel, and then hands the queues over. -EAGAIN if the host refuses a thread. */
static int start_thread(struct background_load *load, struct context *context)
{
	struct worker *worker = load->worker;
	struct background_thread *thread = &load->threads[load->started];
	thread->load = load;
	if (queues_open(&thread->queues, context, worker->queues.activity) < 0)
		return -EIO;
	struct round round = begin_round(worker, &thread->queues, worker->assignment.first_round);
	const int r = background_kernel_prepare(&round);
	round_end(&round);
	if (r == -EIO)
		return r;
	thread->queues.activity = &worker->heartbeat->slots[FIRST_BACKGROUND_SLOT + load->started];
	if (pthread_create(&thread->handle, NULL, keep_hot, thread) != 0) {
		channel_send_sentence(MESSAGE_HOST_TROUBLE,
				      "the host would not start a thread for the background load");
		return -EAGAIN;
	}
	load->started++;
	return 0;
}

int background_load_start(struct background_load *load, struct worker *worker, const struct schedule *schedule)
{
	if (!plan_has_background_load(&worker->assignment.plan, &worker->context.target->device) ||
	    worker->assignment.replay || workload_selection_is_set_aside(worker, BACKGROUND_WORKLOAD, BACKGROUND_KIND))
		return 0;
	load->worker = worker;
	load->schedule = schedule;
	int r = worker_open_extra_context(worker, &load->own_context);
	if (r == 0)
		r = start_thread(load, &load->own_context);
	if (r == -EBUSY)
		channel_send_sentence(MESSAGE_NOTE,
				      "the driver refuses a second context, as in an exclusive compute mode, "
				      "so the card cools while memory is allocated and freed");
	if (r == 0 || r == -EBUSY)
		r = start_thread(load, &worker->context);
	return r == -EIO ? r : 0;
}

int background_load_stop(struct background_load *load)
{
	if (load->started == 0)
		return 0;
	struct activity *activity = load->worker->queues.activity;
	load->must_end = true;
	for (struct background_thread *thread = load->threads; thread < load->threads + load->started; thread++) {
		activity_set_state(activity, ACTIVITY_IDLE);
		pthread_join(thread->handle, NULL);
		activity_set_state(activity, ACTIVITY_BUSY);
		thread->queues.activity = activity;
		if (load->worker->context.broken || queues_close(&thread->queues) < 0)
			return -EIO;
	}
	return load->own_context.handle ? context_close(&load->own_context, activity) : 0;
}
