#include "workloads/notice.h"

#include <errno.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/text.h"
#include "base/units.h"

enum {
	NOTICES_KEPT = 1024
};

#define SHORTEST_NAP 20
#define LONGEST_NAP (10 * MSEC)

/* Those that were given back wait in line, so a second callback has long to show itself before its notice is reused. */
static struct {
	pthread_mutex_t lock;
	struct notice *first;
	struct notice *last;
	uint32_t count;
	struct notice *lost; /* their callbacks may yet come, so they are never reused */
} line = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void report_repeats(const struct context *context, struct notice *notice)
{
	const uint32_t arrivals = atomic_exchange(&notice->arrivals, 1);
	if (arrivals <= 1)
		return;
	struct failure failure =
		failure_make(CLASS_ORDERING, "callback.once", "a callback that is due once came %u times", arrivals);
	struct activity owner = { 0 };
	activity_enter_round(&owner, notice->workload, notice->kind, notice->round);
	context_report(context, &owner, &failure);
}

struct notice *notice_take(struct round *round)
{
	pthread_mutex_lock(&line.lock);
	struct notice *notice = line.count > NOTICES_KEPT ? line.first : NULL;
	if (notice) {
		line.first = notice->next;
		line.count--;
	}
	pthread_mutex_unlock(&line.lock);
	if (notice)
		report_repeats(round->lane->context, notice);
	else
		notice = heap_zeroed(1, sizeof *notice);
	*notice = (struct notice){ .workload = round->workload, .kind = round->kind->name, .round = round->number };
	return notice;
}

void notice_give_back(struct round *round, struct notice *notice)
{
	report_repeats(round->lane->context, notice);
	pthread_mutex_lock(&line.lock);
	*(line.count++ ? &line.last->next : &line.first) = notice;
	line.last = notice;
	pthread_mutex_unlock(&line.lock);
}

void notices_audit(const struct context *context)
{
	for (struct notice *notice = line.first; notice; notice = notice->next)
		report_repeats(context, notice);
}

bool notice_arrive(struct notice *notice)
{
	return notice->arrivals++ == 0;
}

void notice_leave(struct notice *notice)
{
	notice->first_is_over = true;
}

int notice_await(struct round *round, struct notice *notice, const char *call)
{
	/* Naps are added up, and no clock is read, so time for which the process was suspended does not count. */
	const uint64_t timeout = round->ground->plan->hang_timeout_usec;
	for (uint64_t waited = 0, nap = SHORTEST_NAP; !notice->first_is_over && waited < timeout;
	     waited += nap, nap = smaller(2 * nap, LONGEST_NAP)) {
		activity_tick(round->lane->activity);
		clock_sleep(nap);
	}
	if (notice->first_is_over)
		return 0;
	pthread_mutex_lock(&line.lock);
	notice->next = line.lost;
	line.lost = notice;
	pthread_mutex_unlock(&line.lock);
	struct failure failure = failure_make(CLASS_HANG, "callback.lost",
					      "the callback of %s had not come after the hang_timeout of %s", call,
					      units_exact_duration(timeout).text);
	lane_report(round->lane, &failure);
	return -EBADMSG;
}
