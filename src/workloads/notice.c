#include "workloads/notice.h"

#include <errno.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/text.h"
#include "base/units.h"

enum {
	NOTICE_COUNT = 16 * MOST_THREADS
};

#define SHORTEST_NAP 20
#define LONGEST_NAP (10 * MSEC)

/* They are taken in a ring, so a second callback has long to show itself before its notice is used again. */
static _Atomic(struct notice *) ring[NOTICE_COUNT];
static _Atomic uint32_t next_place;

static void report_repeats(struct round *round, struct notice *notice)
{
	const uint32_t arrivals = atomic_exchange(&notice->arrivals, 1);
	if (arrivals <= 1)
		return;
	struct failure failure =
		failure_make(CLASS_ORDERING, "callback.once", "a callback that is due once came %u times", arrivals);
	lane_report(round->lane, &failure);
}

struct notice *notice_take(struct round *round)
{
	struct notice *notice = atomic_exchange(&ring[next_place++ % NOTICE_COUNT], NULL);
	if (!notice)
		return heap_zeroed(1, sizeof *notice);
	report_repeats(round, notice);
	*notice = (struct notice){ 0 };
	return notice;
}

void notice_give_back(struct round *round, struct notice *notice)
{
	report_repeats(round, notice);
	struct notice *none = NULL;
	for (uint32_t place = next_place - 1;
	     !atomic_compare_exchange_strong(&ring[place % NOTICE_COUNT], &none, notice); place--)
		none = NULL;
}

bool notice_arrive(struct notice *notice)
{
	return notice->arrivals++ == 0;
}

void notice_leave(struct notice *notice)
{
	notice->first_is_over = true;
}

int notice_await(struct round *round, const struct notice *notice, const char *call)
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
	struct failure failure = failure_make(CLASS_HANG, "callback.lost",
					      "the callback of %s had not come after the hang_timeout of %s", call,
					      units_exact_duration(timeout).text);
	lane_report(round->lane, &failure);
	return -EBADMSG;
}
