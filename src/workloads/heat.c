#include "workloads/heat.h"

#include <errno.h>

#include "base/clock.h"
#include "workloads/arithmetic.h"
#include "workloads/field.h"
#include "workloads/workload.h"

#define SHORTEST_MEASUREMENT (100 * MSEC)
#define PULSE_PERIOD_KEPT_FOR (4 * SECOND)
#define LONGEST_NAP (20 * MSEC)

enum {
	HEAT_PASSES = 6,
	SETTLING_ADJUSTMENTS = 16,
	MOST_HOLDS_BELOW_LIMIT = 100,
};

/* Or one lucky measurement would hold the intensity down for good. */
static void start_afresh(struct burner *burner)
{
	burner->best_rate = 0;
	burner->added_intensity /= 2;
}

void burner_adjust(struct burner *burner, double rate, bool at_power_limit)
{
	const uint32_t added = burner->added_intensity;
	burner->adjustments += burner->adjustments < SETTLING_ADJUSTMENTS;
	if (added == 0 || rate > burner->best_rate)
		burner->best_rate = rate;
	const double share = rate / burner->best_rate;
	/* At the limit the clocks fall, so any more arithmetic only costs traffic. */
	if (share < (at_power_limit ? 0.96 : 0.92))
		burner->added_intensity = added - 1 - added / 16;
	else if (!at_power_limit && share >= 0.95)
		burner->added_intensity = (uint32_t)smaller(added + 1 + added / 8, MOST_INTENSITY - 1);
	else if (!at_power_limit && ++burner->holds_below_limit % MOST_HOLDS_BELOW_LIMIT == 0)
		start_afresh(burner);
}

/* Only in the workload's own turn does the card's power and traffic say anything of it. */
static void steer(struct round *round)
{
	struct burner *burner = &round->ground->burner;
	const struct gauges *gauges = &round->ground->gauges;
	activity_lock(round->lane->activity, &burner->lock);
	const uint64_t now = clock_usec();
	const bool goes_on = round->own_turn != 0 && round->own_turn == burner->turn;
	const bool is_due = goes_on && now - burner->began >= SHORTEST_MEASUREMENT;
	burner->bytes += round->tally.bytes_moved;
	if (is_due) {
		activity_enter_call(round->lane->activity, "the card's sensors");
		burner_adjust(burner, (double)burner->bytes / (double)(now - burner->began),
			      gauges->is_at_power_limit(gauges->card));
		activity_leave_call(round->lane->activity);
	}
	if (is_due || !goes_on) {
		burner->turn = round->own_turn;
		burner->began = now;
		burner->bytes = 0;
	}
	pthread_mutex_unlock(&burner->lock);
}

/* Random data in every pass, since that switches the most bits. */
static int burn(struct round *round, uint32_t pass_count)
{
	struct plot *plot = field_plot(round);
	struct planted_pattern patterns[HEAT_PASSES];
	struct pass passes[HEAT_PASSES];
	for (uint32_t i = 0; i < pass_count; i++) {
		patterns[i] = plot_pattern(plot, &round->dice, STYLE_RANDOM);
		passes[i] = (struct pass){ &patterns[i], ASCENDING, 1 + round->ground->burner.added_intensity };
	}
	const int r = plot_sweep(round, plot, passes, pass_count);
	return r == 0 && round->part == 0 ? arithmetic_audit(round) : r;
}

static int heat_round(struct round *round)
{
	const int r = burn(round, HEAT_PASSES);
	if (r == 0)
		steer(round);
	return r;
}

/* All threads go by one clock. Work is let in for less than half a period, since what was let in takes its time. */
static void wait_for_pulse(struct round *round)
{
	static const uint64_t periods[] = { 10 * MSEC, 25 * MSEC, 100 * MSEC, 400 * MSEC, SECOND, 4 * SECOND };
	while (!round->ground->stopping && !round->ground->paused) {
		const uint64_t now = clock_usec();
		const uint64_t period = periods[now / PULSE_PERIOD_KEPT_FOR % COUNT_OF(periods)];
		if (now % period < period / 5 * 2)
			return;
		activity_tick(round->lane->activity);
		clock_sleep(smaller(period - now % period, LONGEST_NAP));
	}
}

/*
 * It has no steady load to steer by, so without `heat` beside it a first stretch of that finds the intensity. Those
 * rounds do not count, or a short run would pass without a pulse.
 */
static int pulse_round(struct round *round)
{
	if (round->own_turn && round->ground->burner.adjustments < SETTLING_ADJUSTMENTS) {
		const int r = heat_round(round);
		return r < 0 ? r : -EBUSY;
	}
	wait_for_pulse(round);
	return burn(round, 1);
}

const struct workload workload_heat = {
	.name = "heat",
	.summary = "Sweep with verified arithmetic added, until the card is at its power limit",
	.needs = CAN_RUN_KERNELS,
	.kernels = { field_kernels, heat_kernels },
	.covers_field = true,
	.is_steered = true,
	.run = heat_round,
};

const struct workload workload_pulse = {
	.name = "pulse",
	.summary =
		"Switch the heat on and off every 10 ms to 4 s, to strain the power supply; only if asked for by name",
	.needs = CAN_RUN_KERNELS,
	.kernels = { field_kernels, heat_kernels },
	.covers_field = true,
	.is_steered = true,
	.only_if_named = true,
	.is_unsteady = true,
	.run = pulse_round,
};
