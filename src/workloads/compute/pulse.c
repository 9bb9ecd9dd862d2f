#include <errno.h>

#include "base/clock.h"
#include "harness/passes.h"
#include "harness/verify/arithmetic.h"
#include "harness/verify/matrix_operations.h"
#include "harness/workload.h"
#include "workloads/compute/heat.h"

#define TIME_PER_PERIOD (4 * SECOND)
#define MAX_SLEEP (20 * MSEC)

/* All threads share one clock. Work may start in the first two fifths of a period, and so ends by about half. */
static void wait_for_pulse(struct round *round)
{
	static const uint64_t periods[] = { 10 * MSEC, 25 * MSEC, 100 * MSEC, 400 * MSEC, SECOND, 4 * SECOND };
	while (!round->state->stopping && !round->state->paused) {
		const uint64_t now = clock_usec();
		const uint64_t period = periods[now / TIME_PER_PERIOD % COUNT_OF(periods)];
		if (now % period < period / 5 * 2)
			return;
		activity_tick(round->queues->activity);
		clock_sleep(smaller(period - now % period, MAX_SLEEP));
	}
}

/*
 * The intensity can only be tuned under a steady load, so if `heat` has not tuned it, the first rounds run steadily.
 * They do not count, or a short run would pass without a single pulse.
 */
static int pulse_round(struct round *round)
{
	if (round->own_turn && heat_needs_tuning(round) && round->state->control.adjustments < SETTLING_ADJUSTMENTS) {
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
	.kernels = { sweep_kernels, heat_kernels, matrix_heat_kernels },
	.covers_resident = true,
	.sets_power = true,
	.is_steered = true,
	.only_if_named = true,
	.is_unsteady = true,
	.run = pulse_round,
};
