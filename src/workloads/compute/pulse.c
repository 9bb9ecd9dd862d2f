#include <errno.h>

#include "base/clock.h"
#include "harness/passes.h"
#include "harness/verify/arithmetic.h"
#include "harness/workload.h"
#include "workloads/compute/heat.h"

#define PULSE_PERIOD_KEPT_FOR (4 * SECOND)
#define MAX_NAP (20 * MSEC)

/* All threads go by one clock. Work is let in for less than half a period, since what was let in takes its time. */
static void wait_for_pulse(struct round *round)
{
	static const uint64_t periods[] = { 10 * MSEC, 25 * MSEC, 100 * MSEC, 400 * MSEC, SECOND, 4 * SECOND };
	while (!round->state->stopping && !round->state->paused) {
		const uint64_t now = clock_usec();
		const uint64_t period = periods[now / PULSE_PERIOD_KEPT_FOR % COUNT_OF(periods)];
		if (now % period < period / 5 * 2)
			return;
		activity_tick(round->queues->activity);
		clock_sleep(smaller(period - now % period, MAX_NAP));
	}
}

/*
 * It has no steady load to steer by, so without `heat` beside it a first stretch of that finds the intensity. Those
 * rounds do not count, or a short run would pass without a pulse.
 */
static int pulse_round(struct round *round)
{
	if (round->own_turn && round->state->control.adjustments < SETTLING_ADJUSTMENTS) {
		const int r = heat_round(round);
		return r < 0 ? r : -EBUSY;
	}
	wait_for_pulse(round);
	return heat_passes(round, 1);
}

const struct workload workload_pulse = {
	.name = "pulse",
	.summary =
		"Switch the heat on and off every 10 ms to 4 s, to strain the power supply; only if asked for by name",
	.needs = CAN_RUN_KERNELS,
	.kernels = { sweep_kernels, heat_kernels },
	.covers_resident = true,
	.is_steered = true,
	.only_if_named = true,
	.is_unsteady = true,
	.run = pulse_round,
};
