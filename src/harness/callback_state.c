#include "harness/callback_state.h"

#include <errno.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/text.h"
#include "base/units.h"

enum {
	CALLBACK_STATES_KEPT = 1024
};

#define MIN_NAP 20
#define MAX_NAP (10 * MSEC)

/* Those that were given back wait in line, so a second callback has long to show itself before its notice is reused. */
static struct {
	pthread_mutex_t lock;
	struct callback_state *first;
	struct callback_state *last;
	uint32_t count;
	struct callback_state *lost; /* their callbacks may yet come, so they are never reused */
} line = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void report_repeats(const struct context *context, struct callback_state *callback)
{
	const uint32_t arrivals = atomic_exchange(&callback->arrivals, 1);
	if (arrivals <= 1)
		return;
	struct failure failure = failure_make("callback.once", "a callback that is due once came %u times", arrivals);
	struct activity owner = { 0 };
	activity_enter_round(&owner, callback->workload, callback->kind, callback->round);
	context_report(context, &owner, &failure);
}

struct callback_state *callback_state_take(struct round *round)
{
	pthread_mutex_lock(&line.lock);
	struct callback_state *callback = line.count > CALLBACK_STATES_KEPT ? line.first : NULL;
	if (callback) {
		line.first = callback->next;
		line.count--;
	}
	pthread_mutex_unlock(&line.lock);
	if (callback)
		report_repeats(round->queues->context, callback);
	else
		callback = heap_zeroed(1, sizeof *callback);
	*callback = (struct callback_state){ .workload = round->workload,
					     .kind = round->kind->name,
					     .round = round->number };
	return callback;
}

void callback_state_give_back(struct round *round, struct callback_state *callback)
{
	report_repeats(round->queues->context, callback);
	pthread_mutex_lock(&line.lock);
	*(line.count++ ? &line.last->next : &line.first) = callback;
	line.last = callback;
	pthread_mutex_unlock(&line.lock);
}

void callback_state_audit(const struct context *context)
{
	for (struct callback_state *callback = line.first; callback; callback = callback->next)
		report_repeats(context, callback);
}

bool callback_state_arrive(struct callback_state *callback)
{
	return callback->arrivals++ == 0;
}

void callback_state_leave(struct callback_state *callback)
{
	callback->first_is_over = true;
}

int callback_state_await(struct round *round, struct callback_state *callback, const char *call)
{
	/* Naps are added up, and no clock is read, so time for which the process was suspended does not count. */
	const uint64_t timeout = round->state->plan->hang_timeout_usec;
	for (uint64_t waited = 0, nap = MIN_NAP; !callback->first_is_over && waited < timeout;
	     waited += nap, nap = smaller(2 * nap, MAX_NAP)) {
		activity_tick(round->queues->activity);
		clock_sleep(nap);
	}
	if (callback->first_is_over)
		return 0;
	pthread_mutex_lock(&line.lock);
	callback->next = line.lost;
	line.lost = callback;
	pthread_mutex_unlock(&line.lock);
	struct failure failure =
		failure_make("callback.lost", "the callback of %s had not come after the hang_timeout of %s", call,
			     units_exact_duration(timeout).text);
	queues_report(round->queues, &failure);
	return -EBADMSG;
}
