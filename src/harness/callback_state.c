#include "harness/callback_state.h"

#include <errno.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/text.h"
#include "base/units.h"
#include "opencl/trace/trace.h"

enum {
	CALLBACK_STATES_KEPT = 1024
};

#define MIN_POLL_INTERVAL 20
#define MAX_POLL_INTERVAL (10 * MSEC)

/* Used states are queued and reused late, so that a repeated callback still finds its own and is noticed. */
static struct {
	pthread_mutex_t lock;
	struct callback_state *first;
	struct callback_state *last;
	uint32_t count;
	struct callback_state *lost; /* their callbacks may yet come, so they are never reused */
} spare = { .lock = PTHREAD_MUTEX_INITIALIZER };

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
	pthread_mutex_lock(&spare.lock);
	struct callback_state *callback = spare.count > CALLBACK_STATES_KEPT ? spare.first : NULL;
	if (callback) {
		spare.first = callback->next;
		spare.count--;
	}
	pthread_mutex_unlock(&spare.lock);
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
	pthread_mutex_lock(&spare.lock);
	*(spare.count++ ? &spare.last->next : &spare.first) = callback;
	spare.last = callback;
	pthread_mutex_unlock(&spare.lock);
}

void callback_state_audit(const struct context *context)
{
	for (struct callback_state *callback = spare.first; callback; callback = callback->next)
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
	trace_await_callback(callback);
	/* Sleeps are added up in place of reading a clock, so that time spent suspended does not count. */
	const uint64_t timeout = round->state->plan->hang_timeout_usec;
	for (uint64_t waited = 0, interval = MIN_POLL_INTERVAL; !callback->first_is_over && waited < timeout;
	     waited += interval, interval = smaller(2 * interval, MAX_POLL_INTERVAL)) {
		activity_tick(round->queues->activity);
		clock_sleep(interval);
	}
	if (callback->first_is_over)
		return 0;
	pthread_mutex_lock(&spare.lock);
	callback->next = spare.lost;
	spare.lost = callback;
	pthread_mutex_unlock(&spare.lock);
	struct failure failure =
		failure_make("callback.lost", "the callback of %s had not come after the hang_timeout of %s", call,
			     units_exact_duration(timeout).text);
	queues_report(round->queues, &failure);
	return -EBADMSG;
}
