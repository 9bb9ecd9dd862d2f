#include "worker/thread_pool.h"

#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/units.h"
#include "worker/channel.h"
#include "worker/crash_marker.h"

#define IDLE_SLEEP (2 * MSEC)
#define STUCK_SLEEP (100 * MSEC)
#define BYTES_WORTH_A_CALL_PER_WORK_ITEM (16 * KIB)

struct worker_thread {
	struct worker *worker;
	struct schedule *schedule;
	sem_t *finished;
	pthread_t thread;
	uint32_t index;
	struct progress_watch main_thread;
	struct queues queues;
};

static void sleep_briefly(struct activity *activity)
{
	activity_set_state(activity, ACTIVITY_IDLE);
	clock_sleep(IDLE_SLEEP);
	activity_set_state(activity, ACTIVITY_BUSY);
}

/* Counts calls, and converts bytes to calls, so that work is roughly proportional to time whatever the sizes. */
static uint64_t measure_work(const struct round *round, uint64_t calls)
{
	return calls +
	       round->tally.bytes_moved / BYTES_WORTH_A_CALL_PER_WORK_ITEM / round->queues->context->target->group_size;
}

static void tell_schedule(struct schedule *schedule, struct task *task, struct round *round, int result)
{
	round->tally.rounds = schedule_finish(schedule, task, result == 0 && round->tally.bytes_verified > 0);
	if (result == -ENOMEM && schedule_give_up(schedule, task))
		channel_send_sentence(MESSAGE_INCOMPLETE,
				      "%s on %s memory was refused an allocation of %s again and again",
				      round->workload, round->kind->name, units_size(round->refused_size).text);
}

/* A measurement must not begin beside the last kernels of the background load. */
static void wait_for_background_to_rest(const struct worker_thread *self)
{
	const struct activity *slots = self->worker->heartbeat->slots;
	for (size_t slot = FIRST_BACKGROUND_SLOT; slot < SLOT_COUNT; slot++)
		while (slots[slot].state != ACTIVITY_IDLE && self->schedule->background == BACKGROUND_RESTS &&
		       !self->worker->context.broken)
			sleep_briefly(self->queues.activity);
}

static int run_task(struct worker_thread *self, struct task *task)
{
	struct worker *worker = self->worker;
	struct round round = {
		.state = &worker->state,
		.queues = &self->queues,
		.workload = task->workload->name,
		.kind = task->kind,
		.number = task->round,
		.part = task->part,
		.own_turn = task->own_turn,
		.is_alone = task->is_alone,
	};
	if (task->is_alone)
		wait_for_background_to_rest(self);
	const uint64_t began = stats_read_clock(&worker->stats);
	const uint64_t began_by_wall = clock_usec();
	const uint64_t progress_before = self->queues.activity->progress;
	round_begin(&round);
	const int r = task->workload->run(&round);
	tell_schedule(self->schedule, task, &round, r);
	const uint64_t wall_usec = clock_usec() - began_by_wall;
	const struct effort effort = { measure_work(&round, self->queues.activity->progress - progress_before),
				       stats_read_clock(&worker->stats) - began };
	/* The clock of the stats stands still in a pause, so it also tells of one that is over again. */
	const bool was_paused = worker->state.paused || wall_usec > effort.busy_usec + MSEC;
	if (was_paused || (task->workload->alone_usec && !task->is_alone))
		round.measured = (struct measures){ 0 };
	/* Rounds beside the background load would look like a slowdown after the few without it. */
	const bool shows_rate = round.own_turn && !task->workload->is_unsteady && !was_paused &&
				!(round.is_alone && self->schedule->has_background);
	stats_add_round(&worker->stats, &round, r, shows_rate ? &effort : NULL);
	round_end(&round);
	if (r == -EBUSY)
		sleep_briefly(self->queues.activity);
	return r;
}

static bool next_task(struct worker_thread *self, struct task *task)
{
	struct worker *worker = self->worker;
	for (;;) {
		device_state_rest(&worker->state, self->queues.activity);
		if (worker->state.stopping || worker->context.broken)
			return false;
		if (self->schedule->is_in_setup && worker_is_stuck(worker, 1, &self->main_thread)) {
			self->queues.activity->state = ACTIVITY_IDLE;
			clock_sleep(STUCK_SLEEP);
			continue;
		}
		self->queues.activity->state = ACTIVITY_BUSY;
		const enum schedule_answer answer = schedule_next(self->schedule, stats_read_clock(&worker->stats),
								  self->index, worker->stats.failed, task);
		if (answer == SCHEDULE_WORK)
			return true;
		if (answer == SCHEDULE_OVER) {
			worker->is_schedule_over = true;
			return false;
		}
		sleep_briefly(self->queues.activity);
	}
}

static void *work(void *argument)
{
	struct worker_thread *self = argument;
	struct worker *worker = self->worker;
	struct activity *activity = &worker->heartbeat->slots[self->index + 1];
	crash_marker_enter_thread(activity);
	activity_set_state(activity, ACTIVITY_BUSY);

	int r = queues_open(&self->queues, &worker->context, activity);
	self->queues.number = self->index + 1;
	struct task task;
	while (r != -EIO && next_task(self, &task))
		r = run_task(self, &task);
	/* Every pair has had its round, so a long one in another thread may be cut short. */
	worker->state.stopping = true;
	if (r != -EIO)
		queues_close(&self->queues);

	activity_set_state(activity, ACTIVITY_IDLE);
	sem_post(self->finished);
	return NULL;
}

static uint32_t start_threads(struct worker_thread *threads, uint32_t wanted)
{
	uint32_t started = 0;
	while (started < wanted && pthread_create(&threads[started].thread, NULL, work, &threads[started]) == 0)
		started++;
	if (started < wanted)
		channel_send_sentence(MESSAGE_HOST_TROUBLE, "the host would start only %u of the %u threads", started,
				      wanted);
	return started;
}

void thread_pool_start(struct thread_pool *pool, struct worker *worker, struct schedule *schedule)
{
	const uint32_t wanted = (uint32_t)worker->assignment.plan.threads;
	*pool = (struct thread_pool){ .worker = worker, .threads = heap_zeroed(wanted, sizeof *pool->threads) };
	sem_init(&pool->finished, 0, 0);
	for (uint32_t i = 0; i < wanted; i++)
		pool->threads[i] = (struct worker_thread){ worker, schedule, &pool->finished, .index = i };

	stats_set_phase(&worker->stats, PHASE_TESTING);
	stats_start_clock(&worker->stats);
	schedule_start(schedule, worker->assignment.plan.duration_usec, worker->assignment.plan.emphasis);
	pool->started = start_threads(pool->threads, wanted);
}

int thread_pool_wait(struct thread_pool *pool)
{
	struct worker *worker = pool->worker;
	activity_set_state(worker->queues.activity, ACTIVITY_IDLE);
	for (uint32_t ended = 0; ended < pool->started && !worker->context.broken;)
		ended += sem_wait(&pool->finished) == 0;
	activity_set_state(worker->queues.activity, ACTIVITY_BUSY);
	if (worker->context.broken)
		return -EIO;

	for (uint32_t i = 0; i < pool->started; i++)
		pthread_join(pool->threads[i].thread, NULL);
	free(pool->threads);
	return 0;
}
