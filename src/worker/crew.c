#include "worker/crew.h"

#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/units.h"
#include "worker/channel.h"
#include "worker/culprit.h"

enum {
	STACK_BYTES = 8 * 1024 * 1024, /* rounds keep their batches there, whatever `ulimit -s` says */
};

#define IDLE_NAP (2 * MSEC)
#define BYTES_WORTH_A_CALL_PER_WORK_ITEM (16 * KIB)

struct hand {
	struct soak *soak;
	sem_t *finished;
	pthread_t thread;
	uint32_t index;
	struct lane lane;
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
	       round->tally.bytes_moved / BYTES_WORTH_A_CALL_PER_WORK_ITEM / round->lane->context->target->group_size;
}

static void tell_schedule(struct soak *soak, const struct assignment *assignment, struct round *round, int result)
{
	round->tally.rounds =
		schedule_finish(&soak->schedule, assignment, result == 0 && round->tally.bytes_verified > 0);
	if (result == -ENOMEM && schedule_give_up(&soak->schedule, assignment))
		channel_send_sentence("shortfall", "%s on %s memory was refused an allocation of %s again and again",
				      round->workload, round->kind->name, units_size(round->refused_size).text);
}

static int run_assignment(struct hand *hand, const struct assignment *assignment)
{
	struct soak *soak = hand->soak;
	struct round round = {
		.ground = &soak->ground,
		.lane = &hand->lane,
		.workload = assignment->workload->name,
		.kind = assignment->kind,
		.number = assignment->round,
		.part = assignment->part,
		.own_turn = assignment->own_turn,
	};
	const uint64_t began = ledger_read_clock(&soak->ledger);
	const uint64_t progress_before = hand->lane.activity->progress;
	round_begin(&round);
	const int r = assignment->workload->run(&round);
	tell_schedule(soak, assignment, &round, r);
	const bool shows_rate = round.own_turn && !assignment->workload->is_unsteady && !soak->ground.paused;
	const struct effort effort = { measure_work(&round, hand->lane.activity->progress - progress_before),
				       ledger_read_clock(&soak->ledger) - began };
	ledger_add_round(&soak->ledger, &round, r, shows_rate ? &effort : NULL);
	round_end(&round);
	if (r == -EBUSY)
		nap(hand->lane.activity);
	return r;
}

static bool next_assignment(const struct hand *hand, struct assignment *assignment)
{
	struct soak *soak = hand->soak;
	for (;;) {
		ground_rest(&soak->ground, hand->lane.activity);
		if (soak->ground.stopping || soak->context.broken)
			return false;
		const enum schedule_answer answer = schedule_next(&soak->schedule, ledger_read_clock(&soak->ledger),
								  hand->index, soak->ledger.failed, assignment);
		if (answer == SCHEDULE_WORK)
			return true;
		if (answer == SCHEDULE_OVER)
			return false;
		nap(hand->lane.activity);
	}
}

static void *work(void *argument)
{
	struct hand *hand = argument;
	struct soak *soak = hand->soak;
	struct activity *activity = &soak->board->slots[hand->index + 1];
	culprit_enter_thread(activity);
	activity_set_state(activity, ACTIVITY_BUSY);

	int r = lane_open(&hand->lane, &soak->context, activity);
	hand->lane.number = hand->index + 1;
	struct assignment assignment;
	while (r != -EIO && next_assignment(hand, &assignment))
		r = run_assignment(hand, &assignment);
	/* All that was owed has been done, so a long round in another thread need not be finished. */
	soak->ground.stopping = true;
	if (r != -EIO)
		lane_close(&hand->lane);

	activity_set_state(activity, ACTIVITY_IDLE);
	sem_post(hand->finished);
	return NULL;
}

static uint32_t start_hands(struct hand *hands, uint32_t wanted)
{
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	uint32_t started = 0;
	while (started < wanted && pthread_create(&hands[started].thread, &attributes, work, &hands[started]) == 0)
		started++;
	pthread_attr_destroy(&attributes);
	if (started < wanted)
		channel_send_sentence("shortfall", "the host would start only %u of the %u threads", started, wanted);
	return started;
}

int crew_work(struct soak *soak)
{
	static sem_t finished;
	sem_init(&finished, 0, 0);
	const uint32_t wanted = (uint32_t)soak->order.plan.threads;
	struct hand *hands = heap_zeroed(wanted, sizeof *hands);
	for (uint32_t i = 0; i < wanted; i++) {
		hands[i].soak = soak;
		hands[i].finished = &finished;
		hands[i].index = i;
	}

	ledger_set_phase(&soak->ledger, "testing");
	ledger_start_clock(&soak->ledger);
	schedule_start(&soak->schedule, soak->order.plan.duration_usec, soak->order.plan.emphasis);
	const uint32_t started = start_hands(hands, wanted);

	activity_set_state(soak->lane.activity, ACTIVITY_IDLE);
	for (uint32_t ended = 0; ended < started && !soak->context.broken;)
		ended += sem_wait(&finished) == 0;
	activity_set_state(soak->lane.activity, ACTIVITY_BUSY);
	if (soak->context.broken)
		return -EIO; /* NOLINT(clang-analyzer-unix.Malloc): the threads may still use their hands */

	for (uint32_t i = 0; i < started; i++)
		pthread_join(hands[i].thread, NULL);
	free(hands);
	return 0;
}
