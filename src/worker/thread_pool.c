#include "worker/thread_pool.h"

#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/units.h"
#include "worker/channel.h"
#include "worker/crash_marker.h"

enum {
	STACK_BYTES = 8 * 1024 * 1024, /* rounds keep their batches there, whatever `ulimit -s` says */
};

#define IDLE_NAP (2 * MSEC)
#define BYTES_WORTH_A_CALL_PER_WORK_ITEM (16 * KIB)

struct worker_thread {
	struct soak *soak;
	sem_t *finished;
	pthread_t thread;
	uint32_t index;
	struct queues queues;
};

static void nap(struct activity *activity)
{
	activity_set_state(activity, ACTIVITY_IDLE);
	clock_sleep(IDLE_NAP);
	activity_set_state(activity, ACTIVITY_BUSY);
}

/* In driver calls, so that rounds of many small commands and of one large one are worth about the time they take. */
static uint64_t measure_work(const struct round *round, uint64_t calls)
{
	return calls +
	       round->tally.bytes_moved / BYTES_WORTH_A_CALL_PER_WORK_ITEM / round->queues->context->target->group_size;
}

static void tell_schedule(struct soak *soak, const struct task *task, struct round *round, int result)
{
	round->tally.rounds = schedule_finish(&soak->schedule, task, result == 0 && round->tally.bytes_verified > 0);
	if (result == -ENOMEM && schedule_give_up(&soak->schedule, task))
		channel_send_sentence(MESSAGE_INCOMPLETE,
				      "%s on %s memory was refused an allocation of %s again and again",
				      round->workload, round->kind->name, units_size(round->refused_size).text);
}

static int run_task(struct worker_thread *self, const struct task *task)
{
	struct soak *soak = self->soak;
	struct round round = {
		.state = &soak->state,
		.queues = &self->queues,
		.workload = task->workload->name,
		.kind = task->kind,
		.number = task->round,
		.part = task->part,
		.own_turn = task->own_turn,
	};
	const uint64_t began = stats_read_clock(&soak->stats);
	const uint64_t progress_before = self->queues.activity->progress;
	round_begin(&round);
	const int r = task->workload->run(&round);
	tell_schedule(soak, task, &round, r);
	const bool shows_rate = round.own_turn && !task->workload->is_unsteady && !soak->state.paused;
	const struct effort effort = { measure_work(&round, self->queues.activity->progress - progress_before),
				       stats_read_clock(&soak->stats) - began };
	stats_add_round(&soak->stats, &round, r, shows_rate ? &effort : NULL);
	round_end(&round);
	if (r == -EBUSY)
		nap(self->queues.activity);
	return r;
}

static bool next_task(const struct worker_thread *self, struct task *task)
{
	struct soak *soak = self->soak;
	for (;;) {
		device_state_rest(&soak->state, self->queues.activity);
		if (soak->state.stopping || soak->context.broken)
			return false;
		const enum schedule_answer answer = schedule_next(&soak->schedule, stats_read_clock(&soak->stats),
								  self->index, soak->stats.failed, task);
		if (answer == SCHEDULE_WORK)
			return true;
		if (answer == SCHEDULE_OVER)
			return false;
		nap(self->queues.activity);
	}
}

static void *work(void *argument)
{
	struct worker_thread *self = argument;
	struct soak *soak = self->soak;
	struct activity *activity = &soak->heartbeat->slots[self->index + 1];
	crash_marker_enter_thread(activity);
	activity_set_state(activity, ACTIVITY_BUSY);

	int r = queues_open(&self->queues, &soak->context, activity);
	self->queues.number = self->index + 1;
	struct task task;
	while (r != -EIO && next_task(self, &task))
		r = run_task(self, &task);
	/* All that was owed has been done, so a long round in another thread need not be finished. */
	soak->state.stopping = true;
	if (r != -EIO)
		queues_close(&self->queues);

	activity_set_state(activity, ACTIVITY_IDLE);
	sem_post(self->finished);
	return NULL;
}

static uint32_t start_threads(struct worker_thread *threads, uint32_t wanted)
{
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	uint32_t started = 0;
	while (started < wanted && pthread_create(&threads[started].thread, &attributes, work, &threads[started]) == 0)
		started++;
	pthread_attr_destroy(&attributes);
	if (started < wanted)
		channel_send_sentence(MESSAGE_INCOMPLETE, "the host would start only %u of the %u threads", started,
				      wanted);
	return started;
}

int thread_pool_run(struct soak *soak)
{
	static sem_t finished;
	sem_init(&finished, 0, 0);
	const uint32_t wanted = (uint32_t)soak->assignment.plan.threads;
	struct worker_thread *threads = heap_zeroed(wanted, sizeof *threads);
	for (uint32_t i = 0; i < wanted; i++) {
		threads[i].soak = soak;
		threads[i].finished = &finished;
		threads[i].index = i;
	}

	stats_set_phase(&soak->stats, PHASE_TESTING);
	stats_start_clock(&soak->stats);
	schedule_start(&soak->schedule, soak->assignment.plan.duration_usec, soak->assignment.plan.emphasis);
	const uint32_t started = start_threads(threads, wanted);

	activity_set_state(soak->queues.activity, ACTIVITY_IDLE);
	for (uint32_t ended = 0; ended < started && !soak->context.broken;)
		ended += sem_wait(&finished) == 0;
	activity_set_state(soak->queues.activity, ACTIVITY_BUSY);
	if (soak->context.broken)
		return -EIO; /* NOLINT(clang-analyzer-unix.Malloc): the threads may still use their hands */

	for (uint32_t i = 0; i < started; i++)
		pthread_join(threads[i].thread, NULL);
	free(threads);
	return 0;
}
